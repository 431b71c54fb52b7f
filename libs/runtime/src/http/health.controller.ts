import { Database } from '@agentdrift/store';
import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Bus } from '../bus/bus.js';
import { API_ROOT, Endpoint } from './endpoint.js';
import { Problem } from './problem.js';

const healthSchema = z.object({ status: z.literal('ok') });
type Health = z.infer<typeof healthSchema>;

@ApiTags('Health')
@Controller()
export class HealthController {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  @Endpoint('GET', [`${API_ROOT}/health`, '/health'], {
    summary: 'Whether this process can do its work',
    permission: 'public',
    response: healthSchema,
  })
  async ready(): Promise<Health> {
    await this.database.query('SELECT 1').catch(() => {
      throw new Problem(503, 'Postgres does not answer.');
    });
    return this.live();
  }

  @Endpoint('GET', '/health/live', {
    summary: 'Whether this process needs no restart',
    permission: 'public',
    response: healthSchema,
  })
  live(): Health {
    if (!this.bus.alive) throw new Problem(503, 'A Kafka consumer has stopped.');
    return { status: 'ok' };
  }
}
