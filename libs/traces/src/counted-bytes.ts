/**
 * The weight of each byte in `countedBytes`. Ordinary JSON takes up to three times its size in memory once parsed. But
 * an empty object takes 64 bytes and any other value at least 8, however short their text, so they count a third of
 * that.
 */
const COUNTED_BYTES = new Uint8Array(256);
COUNTED_BYTES['{'.charCodeAt(0)] = COUNTED_BYTES['['.charCodeAt(0)] = 20;
COUNTED_BYTES[','.charCodeAt(0)] = 4;

/**
 * The size that a body is charged against the limits, estimated before parsing: its length, or more if it is dense with
 * small values. Brackets inside strings count too, because OTLP attributes hold JSON that is parsed later.
 */
export function countedBytes(body: Uint8Array): number {
  let counted = 0;
  for (let at = 0; at < body.length; at++) counted += COUNTED_BYTES[body[at]!]!;
  return Math.max(body.length, counted);
}
