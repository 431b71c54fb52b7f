import { randomUUID } from 'node:crypto';
import { queue, unfinished } from './client.js';
import type { EncodedTrace } from './delivery/exporter.js';
import { MASK_FAILED, maskText, quote } from './encode.js';
import { mergeVersions, type Settings, type Versions } from './settings.js';
import { type EnclosingRun, type EncodableSpan, type Ids, type Metadata, Step } from './step.js';
import { type Clock, systemClock } from './time.js';
import { messageOf, warnOnce } from './warn.js';

/** The server refuses a trace with more. */
const MAX_SPANS = 10_000;
const LONGEST_ID = 256;

export interface AgentOptions extends Ids {
  agent: string;
  /** Added to the configured versions. */
  versions?: Versions;
  metadata?: Metadata;
}

export interface RunOptions extends AgentOptions {
  /** Unique within the project: a run that is sent again counts once. Default: a random UUID. */
  runId?: string;
  input?: unknown;
}

export class RunRecord extends Step implements EnclosingRun {
  readonly run = this;
  readonly id: string;
  closed = false;
  ids: EnclosingRun['ids'] = {};
  idleMinutes = 0;
  streamsBeingRead = 0;
  private readonly agent: string;
  private readonly versions: Record<string, string>;
  private readonly spans: EncodableSpan[] = [];
  private openSpans = 0;
  private droppedSpans = 0;
  private evalScore: number | undefined;

  static start(settings: Settings, options: RunOptions): RunRecord {
    return new RunRecord(settings, settings.clock ?? systemClock(), options);
  }

  private constructor(
    settings: Settings,
    readonly clock: Clock,
    { agent, runId, versions, metadata, input }: RunOptions,
  ) {
    super(settings, clock());
    this.id = String(runId || randomUUID());
    this.agent = String(agent);
    this.versions = versions ? mergeVersions(settings.versions, versions) : settings.versions;
    if (metadata) this.setMetadata(metadata);
    if (input !== undefined) this.setInput(input);
  }

  get isOver(): boolean {
    return this.ended && this.streamsBeingRead === 0;
  }

  setIds({ conversationId, userId }: Ids): void {
    if (conversationId != null) this.setId('conversation_id', conversationId);
    if (userId != null) this.setId('user_id', userId);
  }

  score(value: number): void {
    if (Math.abs(Number(value)) <= 1e12 && value !== null) this.evalScore = Number(value);
    else warnOnce('score', 'A score that is not a finite number was left out.');
  }

  spanStarted(span: EncodableSpan): number {
    this.openSpans++;
    this.idleMinutes = 0;
    return this.spans.length < MAX_SPANS ? this.spans.push(span) : MAX_SPANS + ++this.droppedSpans;
  }

  spanEnded(): void {
    if (--this.openSpans === 0 && this.ended) this.close();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    unfinished.delete(this);
    if (this.droppedSpans > 0) this.setSdkMetadata('dropped_spans', String(this.droppedSpans));
    try {
      const whole = this.encode(true);
      const trace = whole.bytes > queue.maxBatchBytes ? this.encode(false) : whole;
      if (trace.bytes <= queue.maxBatchBytes) queue.add(trace);
      else queue.drop('A run was dropped: even without its text, it is too large for the exporter.');
    } catch (error) {
      queue.drop(`A run was dropped: ${messageOf(error)}`);
    }
  }

  protected afterEnd(): void {
    if (this.openSpans === 0) this.close();
    else if (!this.closed) unfinished.add(this);
  }

  private setId(field: keyof RunRecord['ids'], value: string | number): void {
    const id = maskText(this.settings.mask, String(value), field);
    if (id.length > LONGEST_ID) warnOnce('id', `An id of over ${LONGEST_ID} characters was left out.`);
    this.ids = { ...this.ids, [field]: id.length > LONGEST_ID || id === MASK_FAILED ? undefined : id };
  }

  private encode(withText: boolean): EncodedTrace {
    if (!withText) this.setSdkMetadata('text_dropped', 'true');
    let json = `{"run_id":${quote(this.id)},"agent":${quote(this.agent)},"versions":${JSON.stringify(this.versions)}`;
    const { conversation_id, user_id } = this.ids;
    if (conversation_id) json += `,"conversation_id":${quote(conversation_id)}`;
    if (user_id) json += `,"user_id":${quote(user_id)}`;
    if (this.evalScore !== undefined) json += `,"eval_score":${this.evalScore}`;
    json += `${this.sharedMembers(withText)},"spans":[`;
    for (const span of this.spans) json += span === this.spans[0] ? span.encode(withText) : `,${span.encode(withText)}`;
    json += ']}';
    return { runId: this.id, json, bytes: Buffer.byteLength(json) };
  }
}
