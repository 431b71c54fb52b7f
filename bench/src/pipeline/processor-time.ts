import { readdirSync, readFileSync } from 'node:fs';
import type { Deployment } from '@agentdrift/testbed';

const TICKS_PER_SECOND = 100;
const SERVERS: Record<string, string> = { postgres: 'Postgres', java: 'Kafka' };

function readStat(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return '';
  }
}

/** CPU seconds so far of each service, and of all the Postgres and Java processes on this machine. Linux only. */
export function processorSeconds({ daemons }: Deployment): Map<string, number> {
  const seconds = new Map<string, number>();
  for (const pid of process.platform === 'linux' ? readdirSync('/proc') : []) {
    const [, program = '', fields = ''] = /\((.*)\) (.*)/.exec(readStat(pid)) ?? [];
    const name = daemons.find(({ daemon }) => String(daemon.pid) === pid)?.service ?? SERVERS[program];
    const ownAndChildrens = fields.split(' ').slice(11, 15);
    const ticks = ownAndChildrens.reduce((sum, field) => sum + Number(field), 0);
    if (name) seconds.set(name, (seconds.get(name) ?? 0) + ticks / TICKS_PER_SECOND);
  }
  return seconds;
}
