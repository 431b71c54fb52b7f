import type { EmbeddingsSettings } from '@agentdrift/contracts';
import { z } from 'zod';
import { openAiClient } from './clients.js';
import type { EndpointCaller } from './endpoint-caller.js';
import { readUsage } from './target.js';

/** A long answer goes in pieces, because a small model silently reads only the start of what it is given. */
const PIECE = /.{1,1000}/gsu;
const MAX_PIECES = 32;
export const MAX_EMBEDDED_BYTES = 4 * 1000 * MAX_PIECES;

const answerSchema = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

const piecesOf = (text: string): string[] =>
  (text.toWellFormed().match(PIECE) ?? []).filter((piece) => piece.trim() !== '').slice(0, MAX_PIECES);

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, at) => sum + value * b[at]!, 0);

/** The pieces' directions, weighted by their lengths. */
function combined(pieces: string[], vectors: number[][]): number[] {
  const weights = vectors.map((vector, at) => pieces[at]!.length / Math.sqrt(dot(vector, vector)));
  return vectors[0]!.map((_, axis) => vectors.reduce((sum, vector, at) => sum + weights[at]! * vector[axis]!, 0));
}

export class Embeddings {
  constructor(
    private readonly settings: EmbeddingsSettings,
    private readonly caller: EndpointCaller,
  ) {}

  /** The cosine distance, from 0 to 2, and the tokens that it took. An empty answer is at distance 1 from any other. */
  async distance(recorded: string, replayed: string): Promise<{ distance: number; tokens: number }> {
    const [a, b] = [piecesOf(recorded), piecesOf(replayed)];
    if (recorded === replayed) return { distance: 0, tokens: 0 };
    if (a.length === 0 || b.length === 0) return { distance: 1, tokens: 0 };
    const { base_url, model } = this.settings;
    const input = [...a, ...b];
    const { body } = await this.caller.call(async (send) =>
      (await openAiClient(base_url, send)).embeddings.create({ model, input, encoding_format: 'float' }),
    );
    const items = answerSchema.safeParse(body).data?.data ?? [];
    if (items.length !== input.length) throw this.caller.unreadable(JSON.stringify(body) ?? '');
    const vectors = items.toSorted((x, y) => (x.index ?? 0) - (y.index ?? 0)).map(({ embedding }) => embedding);
    const [u, v] = [combined(a, vectors.slice(0, a.length)), combined(b, vectors.slice(a.length))];
    const distance = 1 - dot(u, v) / Math.sqrt(dot(u, u) * dot(v, v));
    if (Number.isNaN(distance) || u.length !== v.length)
      throw this.caller.unreadable('The vectors are zero, or differ in length.');
    return {
      distance: Math.max(0, distance),
      tokens: readUsage(body).input_tokens ?? Buffer.byteLength(input.join('')),
    };
  }
}
