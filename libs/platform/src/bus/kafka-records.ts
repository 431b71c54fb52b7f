import { createRequire } from 'node:module';
import { LIMITS } from '@agentdrift/contracts';
import { CODECS } from './kafka-codecs.js';
import { PieceReader } from './piece-reader.js';

/** One message of a partition. */
export interface KafkaRecord {
  offset: number;
  /** Unix milliseconds, as its producer chose them. */
  timestamp: number;
  headers: Record<string, string>;
  value: Buffer;
  /** Why the value was left out, if it was. The headers are there, and show whose it is. */
  tooLarge?: string;
  /** Why neither the headers nor the value could be read. */
  unreadable?: string;
}

/** What kafkajs hands over in place of a record batch's messages: the batch as it was fetched, at its last offset. */
export interface PackedBatch {
  offset: string;
  packed: Buffer;
}

/** Where a record batch has its fields: https://kafka.apache.org/documentation/#recordbatch */
const AT = {
  length: 8,
  afterLength: 12,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  count: 57,
  records: 61,
};
const ATTRIBUTES = { codec: 0x07, brokerTime: 0x08, transactional: 0x10, control: 0x20 };
const LARGEST_HEADERS_BYTES = 64 * 1024;
const EMPTY = Buffer.alloc(0);

const numberAt = (packed: Buffer, at: number): number => Number(packed.readBigInt64BE(at));
const lastOffsetOf = (packed: Buffer): number => numberAt(packed, 0) + packed.readInt32BE(AT.lastOffsetDelta);

type BatchDecoder = (fetched: { buffer: Buffer; offset: number }) => Promise<{ records: unknown[] }>;

/**
 * kafkajs 2.2.4 inflates every batch of a fetch whole, before a consumer sees any, and reads only gzip. This has it
 * pass each on as a {@link PackedBatch}. It still reads the markers of transactions, and leaves out aborted batches.
 */
export function leaveBatchesPacked(): void {
  const load = createRequire(import.meta.url);
  const path = load.resolve('kafkajs/src/protocol/recordBatch/v0/decoder.js');
  const decodeWhole = load(path) as BatchDecoder;
  const leavePacked: BatchDecoder = async (fetched) => {
    const rest = fetched.buffer.subarray(fetched.offset);
    const length = AT.afterLength + rest.readInt32BE(AT.length);
    const attributes = rest.readInt16BE(AT.attributes);
    if (length > rest.length || attributes & ATTRIBUTES.control) return decodeWhole(fetched);
    fetched.offset += length;
    const packed = rest.subarray(0, length);
    const batchContext = {
      producerId: String(packed.readBigInt64BE(AT.producerId)),
      inTransaction: (attributes & ATTRIBUTES.transactional) !== 0,
    };
    return { records: [{ offset: String(lastOffsetOf(packed)), packed, batchContext }] };
  };
  load.cache[path]!.exports = leavePacked;
}

/** A length of -1 stands for null. */
const lengthIn = async (reader: PieceReader): Promise<number> => Math.max(0, await reader.varint());

async function readContent(reader: PieceReader, end: number): Promise<Omit<KafkaRecord, 'offset' | 'timestamp'>> {
  await reader.skip(await lengthIn(reader));
  const valueBytes = await lengthIn(reader);
  const fits = valueBytes <= LIMITS.bodyBytes;
  const value = fits ? await reader.read(valueBytes) : await reader.skip(valueBytes).then(() => EMPTY);
  if (end - reader.position > LARGEST_HEADERS_BYTES)
    return { headers: {}, value: EMPTY, unreadable: 'its headers are over the limit of 64 KiB' };
  const text = async (): Promise<string> =>
    (await reader.read(Math.min(await lengthIn(reader), LARGEST_HEADERS_BYTES))).toString();
  const named: [string, string][] = [];
  for (let left = await lengthIn(reader); left > 0 && reader.position < end; left--)
    named.push([await text(), await text()]);
  const headers = Object.fromEntries(named);
  if (fits) return { headers, value };
  return {
    headers,
    value,
    tooLarge: `its ${valueBytes} bytes are over the limit of ${LIMITS.bodyBytes / 2 ** 20} MiB`,
  };
}

/** The batch's messages from an offset on, one at a time. What cannot be read of it is one message at its last offset. */
export async function* readRecords(packed: Buffer, from: number): AsyncGenerator<KafkaRecord> {
  const attributes = packed.readInt16BE(AT.attributes);
  const [firstOffset, maxTimestamp] = [numberAt(packed, 0), numberAt(packed, AT.maxTimestamp)];
  let reader: PieceReader | undefined;
  try {
    const decompress = CODECS[attributes & ATTRIBUTES.codec];
    if (!decompress) throw new Error('its compression is unknown');
    reader = new PieceReader(decompress(packed.subarray(AT.records)));
    for (let left = packed.readInt32BE(AT.count); left > 0; left--) {
      const end = (await lengthIn(reader)) + reader.position;
      // The record's own attributes, which Kafka does not use.
      await reader.skip(1);
      const ownTime = numberAt(packed, AT.firstTimestamp) + (await reader.varint());
      const offset = firstOffset + (await reader.varint());
      const content = offset >= from ? await readContent(reader, end) : undefined;
      await reader.skip(end - reader.position);
      if (content) yield { offset, timestamp: attributes & ATTRIBUTES.brokerTime ? maxTimestamp : ownTime, ...content };
    }
  } catch (error) {
    const unreadable = `the rest of a batch cannot be read: ${(error as Error).message}`;
    yield { offset: lastOffsetOf(packed), timestamp: maxTimestamp, headers: {}, value: EMPTY, unreadable };
  } finally {
    await reader?.close();
  }
}
