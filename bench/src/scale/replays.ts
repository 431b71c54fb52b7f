import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isActiveReplay, isoTime, type ReplayView, SESSIONS_KEPT, type SessionList } from '@agentdrift/contracts';
import { type Deployment, eventually, type Receiver } from '@agentdrift/testbed';
import { prose } from '../pipeline/workload.js';
import type { Stopwatch } from './stopwatch.js';

const MODEL = 'gpt-4o-mini';
const CHARS = { prompt: 8000, answer: 1000 };
const DIMENSIONS = 1536;
const POLL_MS = 10;

/** Makes the receiver a provider that answers at once, so that a replay's time is all the product's own. */
export function answerAsProvider(receiver: Receiver): void {
  const embedding = Array.from({ length: DIMENSIONS }, Math.random);
  const answers = {
    'chat/completions': {
      choices: [{ message: { role: 'assistant', content: prose(CHARS.answer) }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 2000, completion_tokens: 250 },
    },
    embeddings: { data: [0, 1].map((index) => ({ index, embedding })), usage: { prompt_tokens: 500 } },
  };
  for (const [path, answer] of Object.entries(answers)) {
    const json = JSON.stringify(answer);
    receiver.answers.set(`/v1/${path}`, (response) => response.setHeader('content-type', 'application/json').end(json));
  }
}

function recordedCall(agent: string): object {
  const times = { started_at: isoTime(Date.now() - 1000), ended_at: isoTime(Date.now()) };
  const request = { model: MODEL, messages: [{ role: 'user', content: prose(CHARS.prompt) }], max_tokens: 500 };
  const call = { type: 'llm', model: MODEL, input_tokens: 2000, output_tokens: 250, output: prose(CHARS.answer) };
  return { run_id: randomUUID(), agent, status: 'success', spans: [{ ...call, ...times, request }] };
}

/** A new agent with a full set of sessions, whose target and embeddings model are the provider. */
export async function replayableAgent(
  app: Deployment,
  provider: Receiver,
): Promise<{ name: string; sessionId: string }> {
  const name = `replayed-${randomUUID()}`;
  const endpoint = { base_url: provider.url('/v1'), api_key: 'none' };
  await app.api('PATCH', `/agents/${name}/settings`, {
    replay: { enabled: true, target: endpoint, embeddings: endpoint },
  });
  await app.send(Array.from({ length: SESSIONS_KEPT }, () => recordedCall(name)));
  return eventually(async () => {
    const { sessions } = await app.get<SessionList>(`/agents/${name}/sessions`);
    return { name, sessionId: sessions[SESSIONS_KEPT - 1]!.id };
  });
}

async function replayToEnd(watch: Stopwatch, agent: string, sessions: number): Promise<string> {
  let replay = await watch.call<ReplayView>(`POST /agents/${agent}/replays`, { max_sessions: sessions });
  for (; isActiveReplay(replay.status); replay = await watch.app.get(`/replays/${replay.id}`)) await sleep(POLL_MS);
  if (replay.done !== sessions || replay.errors > 0) throw new Error(`A replay went wrong: ${JSON.stringify(replay)}`);
  return replay.id;
}

/** One round of replays, from the request until each is complete, and of what reads and controls them. */
export async function timeReplays(watch: Stopwatch, provider: Receiver): Promise<void> {
  const { name, sessionId } = await replayableAgent(watch.app, provider);
  await watch.time('a replay of 1 session', () => replayToEnd(watch, name, 1));
  const id = await watch.time(`a replay of ${SESSIONS_KEPT} sessions`, () => replayToEnd(watch, name, SESSIONS_KEPT));
  await watch.call(`GET /replays/${id}`);
  await watch.call(`GET /replays/${id}/results`);
  for (const list of ['replays', 'sessions']) await watch.call(`GET /agents/${name}/${list}`);
  const other = await watch.call(`POST /agents/${name}/replays`, { max_sessions: SESSIONS_KEPT });
  for (const verb of ['pause', 'resume', 'cancel']) await watch.call(`POST /replays/${other.id}/${verb}`);
  await watch.call(`GET /agents/${name}/sessions/${sessionId}`);
  await watch.call(`DELETE /agents/${name}/sessions/${sessionId}`);
  await watch.call(`DELETE /agents/${name}/sessions`);
}
