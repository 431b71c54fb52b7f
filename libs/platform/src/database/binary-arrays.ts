// Postgres arrays in binary form, for bulk statements over `unnest`. They load about twice as fast as text arrays.

const HEADER_BYTES = 20;
/** In place of a value's length. */
const NULL = -1;
const TYPE_IDS = { text: 25, float8: 701 };

function allocate(type: keyof typeof TYPE_IDS, count: number, valueBytes: number): Buffer {
  const array = Buffer.allocUnsafe(HEADER_BYTES + 4 * count + valueBytes);
  const [dimensions, mayHaveNulls, lowerBound] = [1, 1, 1];
  [dimensions, mayHaveNulls, TYPE_IDS[type], count, lowerBound].forEach((word, i) => array.writeInt32BE(word, 4 * i));
  return array;
}

/** For a `text[]` parameter. */
export function textArray(values: readonly (string | null)[]): Buffer {
  const mostBytes = values.reduce<number>((sum, value) => sum + 3 * (value?.length ?? 0), 0);
  const array = allocate('text', values.length, mostBytes);
  let at = HEADER_BYTES;
  for (const value of values) {
    const bytes = value === null ? 0 : array.write(value, at + 4);
    at = array.writeInt32BE(value === null ? NULL : bytes, at) + bytes;
  }
  return array.subarray(0, at);
}

/** For a `float8[]` parameter. Whole numbers are exact up to 2^53, so it serves ids and microsecond times too. */
export function numberArray(values: readonly (number | null)[]): Buffer {
  const array = allocate('float8', values.length, 8 * values.length);
  let at = HEADER_BYTES;
  for (const value of values)
    at = value === null ? array.writeInt32BE(NULL, at) : array.writeDoubleBE(value, array.writeInt32BE(8, at));
  return array.subarray(0, at);
}
