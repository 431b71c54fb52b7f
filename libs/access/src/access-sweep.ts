import { DAY_MS, HOUR_MS } from '@agentdrift/contracts';
import { Config, Jobs } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ApiKeyRepository } from './api-key.repository.js';
import { AuditRepository } from './audit.repository.js';
import { SignInRepository } from './sign-in.repository.js';

/** Deletes expired sign-ins, old audit entries, and keys that were revoked or expired long ago. */
@Injectable()
export class AccessSweep implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly jobs: Jobs,
    private readonly audit: AuditRepository,
    private readonly signIns: SignInRepository,
    private readonly keys: ApiKeyRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.every('access-sweep', HOUR_MS, () => this.sweep());
  }

  private async sweep(): Promise<void> {
    const { AGENTDRIFT_AUDIT_DAYS, AGENTDRIFT_AUDIT_ENTRIES } = this.config.settings;
    const oldest = new Date(Date.now() - AGENTDRIFT_AUDIT_DAYS * DAY_MS);
    await this.signIns.forgetExpired();
    await this.keys.forgetEndedBefore(oldest);
    await this.audit.trim(oldest, AGENTDRIFT_AUDIT_ENTRIES);
  }
}
