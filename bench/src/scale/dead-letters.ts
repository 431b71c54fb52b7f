import { randomUUID } from 'node:crypto';
import type { DeadLetterList } from '@agentdrift/contracts';
import { type ClusterDeployment, eventually } from '@agentdrift/testbed';
import { connectProducer } from '../pipeline/senders.js';
import type { Stopwatch } from './stopwatch.js';

/** Writes a message that is no trace, and gives its letter's id. */
async function newLetter(app: ClusterDeployment): Promise<string> {
  const producer = await connectProducer(app);
  await producer.send({ topic: app.topic('traces.raw'), messages: [{ value: `not JSON ${randomUUID()}` }] });
  await producer.disconnect();
  return eventually(async () => (await app.get<DeadLetterList>('/dead-letters')).dead_letters[0]!.id);
}

/** One round through the API, and one of the commands. */
export async function timeDeadLetters(watch: Stopwatch): Promise<void> {
  const app = watch.app as ClusterDeployment;
  const first = await newLetter(app);
  await watch.call(`GET /dead-letters/${first}`);
  await watch.call('POST /dead-letters/resend', { ids: [first] });
  await watch.call(`DELETE /dead-letters/${first}`);
  const second = await newLetter(app);
  await watch.run('dead-letters list');
  // It exits with 1, since the message is still no trace.
  await watch.time('agentdrift dead-letters resend', () => app.cli(['dead-letters', 'resend', second]));
  for (const verb of ['show', 'discard']) await watch.run(`dead-letters ${verb}`, second);
}
