import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { ApiKeyRepository } from './api-key.repository.js';
import { AuditRecorder } from './audit-recorder.js';
import { AuditRepository } from './audit.repository.js';
import { Authenticator } from './authenticator.js';
import { BrowserCookies } from './browser-cookies.js';
import { IdentityProvider } from './identity-provider.js';
import { MemberRepository } from './member.repository.js';
import { ProjectRepository } from './project.repository.js';
import { RateLimits } from './rate-limits.js';
import { SignInRepository } from './sign-in.repository.js';
import { SignIns } from './sign-ins.js';

/** Projects, keys, sign-in, roles, the audit log and rate limits. It guards every route of a process that loads it. */
@Module({
  providers: [
    AccessGuard,
    ApiKeyRepository,
    AuditRecorder,
    AuditRepository,
    Authenticator,
    BrowserCookies,
    IdentityProvider,
    MemberRepository,
    ProjectRepository,
    RateLimits,
    SignInRepository,
    SignIns,
    { provide: APP_GUARD, useExisting: AccessGuard },
  ],
  exports: [
    ApiKeyRepository,
    AuditRecorder,
    AuditRepository,
    Authenticator,
    BrowserCookies,
    IdentityProvider,
    MemberRepository,
    ProjectRepository,
    RateLimits,
    SignInRepository,
    SignIns,
  ],
})
export class AccessModule {}
