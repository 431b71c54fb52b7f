import { createGunzip } from 'node:zlib';
import { decompressFrame } from 'lz4-napi';
import { uncompress } from 'snappy';
import { ZSTDDecoder } from 'zstddec/stream';

/** Gives a batch's content piece by piece, so that its size takes time but no memory. */
type Decompress = (packed: Buffer) => AsyncGenerator<Buffer>;

async function* uncompressed(packed: Buffer): AsyncGenerator<Buffer> {
  yield packed;
}

async function* gunzip(packed: Buffer): AsyncGenerator<Buffer> {
  const chunkSize = Math.min(2 ** 20, 2 ** 14 + 8 * packed.length);
  yield* createGunzip({ chunkSize }).end(packed) as AsyncIterable<Buffer>;
}

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic, then two version numbers. */
const JAVA_SNAPPY_HEADER_BYTES = 16;
/** Snappy shrinks to a 21st at best, so this holds any block of a broker that takes batches of 3 MiB. */
const LARGEST_SNAPPY_BLOCK_BYTES = 64 * 2 ** 20;

/** A block begins with the size of its content, seven bits to a byte. */
function unsnappyBlock(block: Buffer): Promise<Buffer> {
  let size = 0;
  for (let at = 0; at === 0 || block[at - 1]! >= 128; at++) size += (block.readUInt8(at) & 127) * 128 ** at;
  if (size > LARGEST_SNAPPY_BLOCK_BYTES) throw new Error(`a snappy block of ${size} bytes is over the limit of 64 MiB`);
  return uncompress(block) as Promise<Buffer>;
}

/** librdkafka sends one bare block. Java sends a header, then blocks that each follow their length. */
async function* unsnappy(packed: Buffer): AsyncGenerator<Buffer> {
  if (!packed.subarray(0, JAVA_SNAPPY_MAGIC.length).equals(JAVA_SNAPPY_MAGIC)) return yield unsnappyBlock(packed);
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < packed.length;) {
    const end = at + 4 + packed.readUInt32BE(at);
    yield unsnappyBlock(packed.subarray(at + 4, end));
    at = end;
  }
}

const LZ4_FLAGS = { blockChecksums: 0x10, contentSize: 0x08 };
/** The start of a frame of independent blocks with no checksums, for each largest size of block from 64 KB to 4 MB. */
const LZ4_HEADERS = ['4082', '50fb', '6051', '7073'].map((ending) => Buffer.from(`04224d1860${ending}`, 'hex'));
const LZ4_END_MARK = Buffer.alloc(4);

/** Kafka takes only frames whose blocks are independent, so each block is read as a frame of its own. */
async function* unlz4(packed: Buffer): AsyncGenerator<Buffer> {
  const flags = packed.readUInt8(4);
  const header = LZ4_HEADERS[(packed.readUInt8(5) >> 4) & 3]!;
  for (let at = header.length + (flags & LZ4_FLAGS.contentSize ? 8 : 0); packed.readUInt32LE(at) !== 0;) {
    const end = at + 4 + (packed.readUInt32LE(at) & 0x7fffffff);
    yield decompressFrame(Buffer.concat([header, packed.subarray(at, end), LZ4_END_MARK]));
    at = end + (flags & LZ4_FLAGS.blockChecksums ? 4 : 0);
  }
}

const zstd = new ZSTDDecoder();
/** This much input inflates to at most 32 MiB. */
const ZSTD_INPUT_BYTES = 1024;

/**
 * The decoder frees its memory only when its input ends, so a reader that stops early ends the input and runs it out.
 * On damaged input it gives empty pieces for ever, where sound input gives at most one for each piece of input.
 */
async function* unzstd(packed: Buffer): AsyncGenerator<Buffer> {
  await zstd.init();
  let wanted = true;
  let emptyPieces = 0;
  function* input(): Generator<Buffer> {
    for (let at = 0; wanted && at < packed.length; at += ZSTD_INPUT_BYTES) {
      emptyPieces = 0;
      yield packed.subarray(at, at + ZSTD_INPUT_BYTES);
    }
  }
  const pieces = zstd.decodeStreaming(input());
  const next = (): Uint8Array | undefined => {
    const piece = pieces.next().value as Uint8Array | undefined;
    if (piece?.length === 0 && ++emptyPieces > ZSTD_INPUT_BYTES) throw new Error('not valid zstd');
    return piece;
  };
  try {
    for (let piece; (piece = next());) if (piece.length > 0) yield Buffer.from(piece.buffer);
  } finally {
    wanted = false;
    try {
      while (next());
    } catch {
      // It says that the input ended early, once it has freed everything.
    }
  }
}

/** By the number that a batch's attributes give. */
export const CODECS: readonly Decompress[] = [uncompressed, gunzip, unsnappy, unlz4, unzstd];
