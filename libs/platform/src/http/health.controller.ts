import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Health } from '../telemetry/health.js';
import { API_ROOT, Endpoint } from './endpoint.js';
import { Problem } from './problem.js';

const healthSchema = z.object({ status: z.literal('ok') });
type Healthy = z.infer<typeof healthSchema>;

function okUnless(problem: string | undefined): Healthy {
  if (problem) throw new Problem(503, problem);
  return { status: 'ok' };
}

@ApiTags('Health')
@Controller()
export class HealthController {
  constructor(private readonly health: Health) {}

  @Endpoint('GET', [`${API_ROOT}/health`, '/health'], {
    summary: 'Whether this process can do its work',
    permission: 'public',
    response: healthSchema,
  })
  async ready(): Promise<Healthy> {
    return okUnless(await this.health.whyUnready());
  }

  @Endpoint('GET', '/health/live', {
    summary: 'Whether this process needs no restart',
    permission: 'public',
    response: healthSchema,
  })
  live(): Healthy {
    return okUnless(this.health.whyDead());
  }
}
