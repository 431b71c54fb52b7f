import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { leaveBatchesPacked, readRecords } from '../src/bus/kafka-records.js';
import { record } from './encoded-records.js';

function javaSnappy(plain) {
  const parts = [Buffer.from('82534e41505059000000000100000001', 'hex')];
  for (let at = 0; at < plain.length; at += 32_768) {
    const block = compressSync(plain.subarray(at, at + 32_768));
    parts.push(Buffer.from(block.length.toString(16).padStart(8, '0'), 'hex'), block);
  }
  return Buffer.concat(parts);
}

const CODECS = {
  'no compression': [0, (plain) => plain],
  gzip: [1, (plain) => gzipSync(plain, { level: 1 })],
  'bare snappy': [2, (plain) => compressSync(plain)],
  "Java's snappy": [2, javaSnappy],
  lz4: [3, (plain) => compressFrameSync(plain)],
  'lz4 with checksums': [3, (plain) => compressFrameSync(plain, { blockChecksums: true, contentChecksum: true })],
  zstd: [4, (plain) => Buffer.from(zstd.compress(plain, 1))],
};

/** A record batch that starts at offset 100 and at the time 5000. */
function batchOf(codec, records) {
  const [attributes, compress] = CODECS[codec];
  const header = Buffer.alloc(61);
  header.writeBigInt64BE(100n, 0);
  header.writeInt16BE(attributes, 21);
  header.writeInt32BE(records.length - 1, 23);
  header.writeBigInt64BE(5000n, 27);
  header.writeInt32BE(records.length, 57);
  const batch = Buffer.concat([header, compress(Buffer.concat(records))]);
  batch.writeInt32BE(batch.length - 12, 8);
  return batch;
}

async function read(batch, from = 0) {
  const records = [];
  for await (const { value, ...rest } of readRecords(batch, from)) records.push({ ...rest, value: value.toString() });
  return records;
}

beforeAll(() => zstd.init());

describe.each(Object.keys(CODECS))('a batch with %s', (codec) => {
  const long = randomBytes(200_000).toString('hex');

  it('gives its messages from an offset on', async () => {
    const batch = batchOf(
      codec,
      ['first', long, null, 'last'].map((value, at) => record(value, at)),
    );
    expect(await read(batch, 101)).toEqual([
      { offset: 101, timestamp: 5010, headers: { project: 'red' }, value: long },
      { offset: 102, timestamp: 5020, headers: { project: 'red' }, value: '' },
      { offset: 103, timestamp: 5030, headers: { project: 'red' }, value: 'last' },
    ]);
  });

  it('passes over a value that is too large, and still says whose it is', async () => {
    expect(
      await read(batchOf(codec, [record(Buffer.alloc(33 * 2 ** 20), 0, 'blue'), record('next', 1)])),
    ).toMatchObject([
      { headers: { project: 'blue' }, value: '', tooLarge: 'its 34603008 bytes are over the limit of 32 MiB' },
      { value: 'next' },
    ]);
  });

  it('ends in one unreadable message when it is cut short', async () => {
    const records = await read(batchOf(codec, [record(long, 0), record(long, 1)]).subarray(0, -1000));
    expect(records.at(-1)).toMatchObject({ offset: 101, unreadable: expect.stringContaining('cannot be read') });
  });
});

describe('a batch', () => {
  it.each(['gzip', 'bare snappy', 'lz4', 'zstd'])(
    'that only claims to be %s is one unreadable message',
    async (codec) => {
      const batch = batchOf(codec, [record(randomBytes(5000), 0)]).fill(255, 61);
      expect(await read(batch)).toMatchObject([{ offset: 100, unreadable: expect.any(String) }]);
    },
  );

  it('is not given to the default project when its headers are too long to read', async () => {
    const batch = batchOf('gzip', [record('value', 0, 'x'.repeat(70_000)), record('next', 1)]);
    expect(await read(batch)).toMatchObject([{ value: '', unreadable: expect.any(String) }, { value: 'next' }]);
  });
});

it('replaces the batch decoder of kafkajs, which inflates a batch whole and reads only gzip', async () => {
  const load = createRequire(import.meta.url);
  const Decoder = load('kafkajs/src/protocol/decoder.js');
  const decode = (batch) => load('kafkajs/src/protocol/recordBatch/v0/decoder.js')(new Decoder(batch));
  const [gzipped, snappy] = ['gzip', 'bare snappy'].map((codec) => batchOf(codec, [record(Buffer.alloc(1e6), 0)]));
  expect((await decode(gzipped)).records[0].value).toHaveLength(1e6);
  await expect(decode(snappy)).rejects.toThrow('not implemented');

  leaveBatchesPacked();
  for (const batch of [gzipped, snappy]) expect((await decode(batch)).records[0].packed.equals(batch)).toBe(true);
});
