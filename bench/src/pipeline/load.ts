import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NextBody } from './workload.js';

/** Sends one batch, and resolves once it is acknowledged. */
export type Send = () => Promise<void>;

const CONNECTIONS = 8;
const POLL_MS = 250;

const agent = new Agent({ keepAlive: true });

function post(url: string, headers: Record<string, string>, body: Buffer): Promise<number> {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', agent, headers }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode!)),
    )
      .on('error', reject)
      .end(body);
  });
}

/** One sender for each connection. It waits and sends again when the server is busy, as a client should. */
export const httpSenders = (url: string, headers: Record<string, string>, bodies: () => NextBody): Send[] =>
  Array.from({ length: CONNECTIONS }, bodies).map((nextBody) => async () => {
    const body = nextBody();
    for (let status = await post(url, headers, body); status >= 300; status = await post(url, headers, body)) {
      if (status !== 429 && status !== 503) throw new Error(`${url} answered ${status}`);
      await sleep(100);
    }
  });

export interface Load {
  senders: Send[];
  batch: number;
  /** Sending stops at whichever comes first. */
  until: { seconds?: number; traces?: number; signal?: AbortSignal };
  /** How many traces the server has finished with, in all. With none, an acknowledgement is the end. */
  finished?: () => Promise<number>;
  /** How far sending may run ahead of that, so that a queue cannot stand in for speed. */
  mostAhead?: number;
  tracesPerSecond?: number;
}

/** Sends, waits until the server has finished with every trace, and gives the rate over the whole of that time. */
export async function drive(load: Load): Promise<{ traces: number; perSecond: number }> {
  const { senders, batch, finished, mostAhead = Infinity, tracesPerSecond = Infinity } = load;
  const { seconds = Infinity, traces = Infinity, signal } = load.until;
  const before = (await finished?.()) ?? 0;
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;
  let [sent, done, sending] = [0, 0, true];
  const follow = async (): Promise<void> => {
    while (finished && (sending || done < sent)) {
      await sleep(POLL_MS);
      // Counting takes the server's time too, so it waits until the answer matters.
      if (!sending || sent - done > mostAhead / 2) done = (await finished()) - before;
    }
  };
  const keepSending = async (send: Send): Promise<void> => {
    while (elapsed() < seconds && sent < traces && !signal?.aborted) {
      if (sent - done > mostAhead || sent > tracesPerSecond * elapsed()) {
        await sleep(10);
        continue;
      }
      sent += batch;
      await send();
    }
  };
  await Promise.all([follow(), Promise.all(senders.map(keepSending)).then(() => (sending = false))]);
  if (finished && done !== sent) throw new Error(`${sent} traces were sent, and ${done} were counted`);
  return { traces: sent, perSecond: sent / elapsed() };
}
