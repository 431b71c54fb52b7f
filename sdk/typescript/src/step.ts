import { Encoder, errorName, quote } from './encode.js';
import { GuardrailBlocked } from './guardrails/blocked.js';
import type { Settings } from './settings.js';
import { type Clock, formatTime } from './time.js';
import type { WaitingRun } from './unfinished.js';

export type Status = 'success' | 'error' | 'blocked';
export type Metadata = Record<string, unknown>;

const MAX_METADATA_KEYS = 128;
const METADATA_CHARS = 2000;

/** The conversation and the user that a run belongs to. */
export interface Ids {
  conversationId?: string | number | null | undefined;
  userId?: string | number | null | undefined;
}

/** A span, as its run sees it. */
export interface EncodableSpan {
  encode(withText: boolean): string;
}

/** A run, as the steps inside it see it. */
export interface EnclosingRun extends Step, WaitingRun {
  readonly id: string;
  readonly clock: Clock;
  /** The run has been handed over for delivery, and takes no more spans. */
  readonly closed: boolean;
  /** Masked, and under the names that they are sent with. */
  readonly ids: { conversation_id?: string | undefined; user_id?: string | undefined };
  streamsBeingRead: number;
  setIds(ids: Ids): void;
  score(value: number): void;
  /** Returns the span's number, counting from 1. */
  spanStarted(span: EncodableSpan): number;
  spanEnded(): void;
}

/** Joins the chunks of a stream into one output. */
export interface Collector {
  add(chunk: unknown): void;
  finish(complete: boolean): void;
}

export const member = (name: string, json: string | undefined): string =>
  json === undefined ? '' : `,"${name}":${json}`;

/** What a run and a span share. Values become JSON at once, because the agent goes on to change them. */
export abstract class Step {
  abstract readonly run: EnclosingRun;
  ended = false;
  protected status: Status | undefined;
  protected input: string | undefined;
  protected output: string | undefined;
  private error: string | undefined;
  private errorKind: string | undefined;
  private metadata: Map<string, string> | undefined;
  private endedAt: number | undefined;

  constructor(
    readonly settings: Settings,
    private readonly startedAt: number,
  ) {}

  setInput(value: unknown): void {
    this.input = this.capture(value);
  }

  setOutput(value: unknown): void {
    this.output = this.capture(value);
  }

  setStatus(status: Status): void {
    this.status = status;
  }

  setMetadata(metadata: Metadata): void {
    for (const key in metadata) {
      const json = new Encoder(METADATA_CHARS, this.settings.mask).write(metadata[key], key);
      if (json !== undefined) this.setSdkMetadata(key, json);
    }
  }

  /** Ends with what the function returned, unless it set an output itself. */
  succeed(result: unknown): void {
    if (this.output === undefined && result !== undefined) this.setOutput(result);
    this.end();
  }

  fail(error: unknown): void {
    if (this.ended) return;
    this.status = error instanceof GuardrailBlocked ? 'blocked' : 'error';
    this.errorKind = quote(errorName(error));
    this.error = this.capture(error instanceof Error ? `${errorName(error)}: ${error.message}` : error);
    this.end();
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.status ??= 'success';
    this.endedAt = this.run.clock();
    this.afterEnd();
  }

  /** Text chunks are joined; others are listed. Only as many are held as could be sent. */
  collector(): Collector {
    const chunks: unknown[] = [];
    const { captureIo, maxIoChars } = this.settings;
    return {
      add: (chunk) => {
        if (captureIo && chunks.length < 2 * maxIoChars) chunks.push(chunk);
      },
      finish: () => {
        if (this.output !== undefined || chunks.length === 0) return;
        this.setOutput(chunks.every((chunk) => typeof chunk === 'string') ? chunks.join('') : chunks);
      },
    };
  }

  /** Adds metadata of the SDK's own, which is not masked. */
  setSdkMetadata(key: string, json: string): void {
    this.metadata ??= new Map();
    if (this.metadata.size < MAX_METADATA_KEYS || this.metadata.has(key)) this.metadata.set(key, json);
  }

  protected abstract afterEnd(): void;

  protected capture(value: unknown, room = this.settings.maxIoChars): string | undefined {
    return this.settings.captureIo ? new Encoder(room, this.settings.mask).write(value) : undefined;
  }

  protected sharedMembers(withText: boolean): string {
    if (!this.ended) this.setSdkMetadata('unfinished', 'true');
    let json = `,"started_at":"${formatTime(this.startedAt)}"`;
    if (this.endedAt !== undefined) json += `,"ended_at":"${formatTime(this.endedAt)}"`;
    if (this.status !== undefined)
      json += this.status === 'success' ? ',"status":"success"' : member('status', quote(this.status));
    if (withText && this.input !== undefined) json += `,"input":${this.input}`;
    if (withText && this.output !== undefined) json += `,"output":${this.output}`;
    if (this.errorKind !== undefined) json += `,"error":${(withText && this.error) || this.errorKind}`;
    if (!this.metadata) return json;
    return `${json},"metadata":{${Array.from(this.metadata, ([key, value]) => `${quote(key)}:${value}`).join(',')}}`;
  }
}
