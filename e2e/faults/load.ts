import { setTimeout as sleep } from 'node:timers/promises';
import { agentTrace, exportOf } from '../support/otlp.js';
import { supportRuns } from '../support/traces.js';

const PAUSE_MS = 200;
const BATCH = 10;

/** Senders that behave as the SDKs do: they repeat a request until it is acknowledged, and never after. */
export class Load {
  /** The id of every run that was acknowledged. */
  acknowledged = new Set();
  /** Answers other than a success, or a 429 or 503 with Retry-After. */
  wrongAnswers = [];
  refusals = 0;
  turn = 0;
  senders: Promise<void>[] = [];

  constructor(adminKey, ports) {
    this.headers = { authorization: `Bearer ${adminKey}`, 'content-type': 'application/json' };
    this.ports = ports;
  }

  /** Gives the status, or 0 if the connection failed. */
  async post(path, body, port = this.ports[this.turn++ % this.ports.length]) {
    const request = { method: 'POST', headers: this.headers, body };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, request).catch(() => undefined);
    if (!response) return 0;
    const { ok, status, headers } = response;
    const text = await response.text().catch(() => '');
    if ([429, 503].includes(status) && headers.has('retry-after')) this.refusals++;
    else if (!ok || /"reason"|rejectedSpans/.test(text)) this.wrongAnswers.push(`${status} ${text}`);
    return status;
  }

  async deliver(path, value) {
    const body = JSON.stringify(value);
    while (!this.abandoned && ![200, 202].includes(await this.post(path, body))) await sleep(PAUSE_MS);
  }

  async send(traces) {
    await this.deliver('/api/v1/traces', { traces });
    for (const { run_id } of traces) this.acknowledged.add(run_id);
  }

  async export() {
    const { id, spans } = agentTrace('exported');
    for (const part of [spans.slice(0, 3), spans.slice(3)]) await this.deliver('/v1/traces', exportOf(part));
    this.acknowledged.add(id);
  }

  start() {
    const startMs = Date.now() - 1_800_000;
    const repeat = async (step) => {
      for (let number = 0; !this.stopping; number++) {
        await step(number);
        await sleep(PAUSE_MS);
      }
    };
    const steady = (agent) => (number) =>
      this.send(supportRuns(agent, number * BATCH, BATCH, { startMs, everyMs: 20 }));
    this.senders = [steady('steady-a'), steady('steady-b'), () => this.export()].map(repeat);
  }

  async stop() {
    this.stopping = true;
    await Promise.all(this.senders);
  }

  /** Stops without waiting for the server to come back. */
  abandon() {
    this.stopping = this.abandoned = true;
  }
}
