import type { Price, ReplaySettings, Variant } from '@agentdrift/contracts';
import { priceCall } from '@agentdrift/traces';
import { MAX_EMBEDDED_BYTES } from '../calls/embeddings.js';
import type { Reply } from '../calls/target.js';
import type { Prepared } from '../requests/prepare.js';
import type { Charge } from '../storage/replay-spending.repository.js';

const MILLION = 1e6;
/** Chat templates and providers' own instructions for tools add tokens that are not in the request. */
const FRAME_TOKENS = 100;
const TOOL_FRAME_TOKENS = 800;
/** An image or a file that is given by its address is read at a size that the request does not show. */
const LINKED_PART = /"(?:url|image_url|file_url)":"http|"file_id":/g;
const LINKED_PART_TOKENS = 50_000;
const BYTES_PER_OUTPUT_TOKEN = 16;

function cost(model: string, price: Price | null, input: number, output: number, cached = 0): number | undefined {
  if (price) return (input * price.input + output * price.output) / MILLION;
  return priceCall(model, undefined, Date.now(), { input, output, cached });
}

/** What one replay's calls cost. */
export class Pricing {
  private readonly price: Price | null;
  private readonly model: string | null;

  constructor(
    private readonly settings: ReplaySettings,
    variant: Variant | undefined,
  ) {
    const { model, price } = settings.target!;
    this.model = variant?.model ?? model;
    // The target's price is for the target's model.
    this.price = variant?.price ?? (this.model === model ? price : null);
  }

  modelFor(recordedModel: string): string {
    return this.model ?? recordedModel;
  }

  hasPrice(model: string): boolean {
    return cost(model, this.price, 0, 0) !== undefined;
  }

  /** The most that a session could take, since no tokenizer makes more tokens than its text has bytes. */
  worstCase(
    model: string,
    { body, outputCap }: Prepared,
    recordedInput: number | null,
    recordedAnswer: string,
  ): Charge {
    const json = JSON.stringify(body);
    const hidden =
      (body.tools ? TOOL_FRAME_TOKENS : FRAME_TOKENS) + LINKED_PART_TOKENS * (json.match(LINKED_PART)?.length ?? 0);
    const input = Math.ceil(Math.max(Buffer.byteLength(json) + hidden, recordedInput ?? 0));
    const billedInput = json.includes('"cache_control"') ? 2 * input : input;
    const embedded = [Buffer.byteLength(recordedAnswer), outputCap * BYTES_PER_OUTPUT_TOKEN];
    const embedding = embedded.reduce((sum, bytes) => sum + this.embedding(Math.min(bytes, MAX_EMBEDDED_BYTES)), 0);
    return {
      usd: (cost(model, this.price, billedInput, outputCap) ?? 0) + embedding,
      tokens: Math.ceil(input + outputCap),
    };
  }

  /** Undefined with no price, or when the target did not say what it used. */
  costOf(model: string, { input_tokens, output_tokens, cached_tokens }: Reply): number | undefined {
    if (input_tokens == null || output_tokens == null) return undefined;
    return cost(model, this.price, input_tokens, output_tokens, cached_tokens ?? 0);
  }

  /** Writing to a cache costs up to twice the input price, which the table leaves out. */
  chargeFor(model: string, reply: Reply): Charge | undefined {
    const { input_tokens, output_tokens, cacheWriteTokens } = reply;
    if (input_tokens == null || output_tokens == null) return undefined;
    const usd = this.costOf(model, { ...reply, input_tokens: input_tokens + cacheWriteTokens }) ?? 0;
    return { usd, tokens: input_tokens + output_tokens };
  }

  embedding(tokens: number): number {
    const { embeddings } = this.settings;
    return embeddings ? (cost(embeddings.model, embeddings.price, tokens, 0) ?? 0) : 0;
  }
}
