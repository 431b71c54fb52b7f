import { Encoder } from '../encode.js';
import { SpanRecord } from '../span-record.js';
import { type Collector, member, type Step } from '../step.js';
import { Completion } from './completion.js';
import { readCompletion, readInto } from './read.js';
import { askedSchema, followsSchema, type FormatRequest } from './structured-output.js';
import { overlay, type Usage, usageMembers } from './usage.js';

/** The server's limit. A longer request is left out, because a cut one cannot be replayed. */
const REQUEST_CHARS = 256_000;
const MAX_ALIASES = 1000;

export interface ModelOptions {
  /** The model to record when the response names none. */
  model?: string;
  /** Overrides the provider that is inferred from the response's shape. */
  provider?: string;
  /** The agent for calls made outside any run. */
  agent?: string;
}

interface ProviderRequest extends FormatRequest {
  model: string;
  messages?: unknown;
  input?: unknown;
  stream?: boolean;
}

/** A failed call would otherwise report `gpt-4o` beside the others' `gpt-4o-2024-08-06`, and look like a new version. */
const modelByAlias = new Map<string, string>();

class ResponseFailed extends Error {}

function isProviderRequest(value: unknown): value is ProviderRequest {
  const { model, messages, input } = (value ?? {}) as Partial<ProviderRequest>;
  return typeof model === 'string' && (messages ?? input) !== undefined;
}

export class LlmSpan extends SpanRecord {
  private read: Usage = {};
  private askedModel: string | undefined;
  private schema: object | undefined;
  private request: string | undefined;
  private streamed: boolean | undefined;
  private outputChars: number | undefined;

  constructor(
    parent: Step,
    name: string,
    private readonly options: ModelOptions,
    private readonly isWholeRun: boolean,
  ) {
    super(parent, 'llm', name);
    this.askedModel = options.model;
  }

  /** Also takes a provider's request, alone or ahead of its options. */
  override setInput(value: unknown): void {
    try {
      const request: unknown = Array.isArray(value) ? value[0] : value;
      if (isProviderRequest(request)) return this.setRequest(request);
    } catch {
      // A getter threw; the encoder copes with that.
    }
    super.setInput(value);
  }

  setRequest(request: ProviderRequest): void {
    const { captureIo, replaySampleRate, mask } = this.settings;
    super.setInput(request.messages ?? request.input);
    this.askedModel = request.model;
    this.streamed = request.stream === true;
    this.schema = askedSchema(request);
    if (!captureIo || Math.random() >= replaySampleRate) return;
    const encoder = new Encoder(REQUEST_CHARS, mask);
    const json = encoder.write(request);
    if (!encoder.cut) this.request = json;
  }

  /** Also takes a provider's response. */
  override setOutput(value: unknown): void {
    const completion = readCompletion(value);
    if (completion) this.setCompletion(completion, true);
    else this.setAnswer(value, typeof value === 'string' ? value : '');
  }

  override collector(): Collector {
    this.streamed = true;
    const completion = new Completion();
    const others = super.collector();
    return {
      add: (chunk) => {
        if (typeof chunk === 'string') completion.text += chunk;
        else if (!readInto(completion, chunk)) others.add(chunk);
      },
      finish: (complete) => {
        const { provider, finishReason } = completion.usage;
        if (provider === undefined && completion.text === '') return others.finish(complete);
        // A provider's stream ends without an error when it is aborted, so it is complete only if it gave a finish
        // reason.
        this.setCompletion(completion, provider === undefined ? complete : finishReason !== undefined);
      },
    };
  }

  protected override modelMembers(withText: boolean): string {
    const usage = overlay(this.read, this.recorded);
    usage.provider = this.options.provider ?? usage.provider;
    usage.model ??= this.askedModel && (modelByAlias.get(this.askedModel) ?? this.askedModel);
    let json = usageMembers(usage);
    if (this.streamed !== undefined) json += this.streamed ? ',"streamed":true' : ',"streamed":false';
    if (this.outputChars !== undefined) json += `,"output_chars":${this.outputChars}`;
    return withText ? json + member('request', this.request) : json;
  }

  protected override afterEnd(): void {
    if (this.status !== 'success') this.request = undefined;
    super.afterEnd();
    if (!this.isWholeRun) return;
    this.run.setStatus(this.status!);
    this.run.end();
  }

  private setCompletion(completion: Completion, whole: boolean): void {
    const { usage, text, calls, failure } = completion;
    if (this.askedModel && usage.model && modelByAlias.size < MAX_ALIASES)
      modelByAlias.set(this.askedModel, usage.model);
    this.read = whole ? usage : { model: usage.model, provider: usage.provider };
    if (!whole) {
      this.request = undefined;
      this.setSdkMetadata('aborted', 'true');
    } else if (this.schema && !usage.refused && calls.size === 0 && failure === undefined) {
      usage.schemaValid = followsSchema(text, this.schema);
    }
    this.setAnswer(completion.output, text);
    if (failure !== undefined) this.fail(new ResponseFailed(failure));
  }

  private setAnswer(output: unknown, text: string): void {
    if (text !== '') this.outputChars = text.length;
    this.output = this.capture(output, this.request === undefined ? undefined : REQUEST_CHARS);
  }
}
