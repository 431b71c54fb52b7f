import { JOBS, type JobName, type ServiceName, TOPICS } from '@agentdrift/contracts';
import type { Bus } from '../bus/bus.js';
import { SetupError } from '../setup-error.js';
import type { Jobs } from './jobs.js';

/** Throws unless every topic and job of these services has a handler. Without one, its work would be dropped or pile up. */
export function requireHandlers(services: readonly ServiceName[], bus: Bus, jobs: Jobs): void {
  const topics = TOPICS.filter(({ subscriber }) => subscriber && services.includes(subscriber));
  const jobNames = (Object.keys(JOBS) as JobName[]).filter((name) => services.includes(JOBS[name]));
  const missing = [
    ...topics.filter(({ name }) => !bus.getHandlers().has(name)).map(({ name }) => `the topic ${name}`),
    ...jobNames.filter((name) => !jobs.hasWorker(name)).map((name) => `the job ${name}`),
  ];
  if (missing.length > 0) throw new SetupError(`This process has no handler for ${missing.join(', ')}.`);
}
