import zstd from '@bokuweb/zstd-wasm';
import kafkajs from 'kafkajs';
import { decompressFrame } from 'lz4-napi';
import { uncompress } from 'snappy';

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic, then two version numbers. */
const JAVA_SNAPPY_HEADER_BYTES = 16;
/** A streamed zstd frame does not say how large it is. Only the memory that it fills is really taken. */
const LARGEST_ZSTD_BATCH_BYTES = 256 * 1024 * 1024;

const unsnappyBlock = (block: Buffer): Promise<Buffer> => uncompress(block) as Promise<Buffer>;

/** librdkafka sends one bare block. Java sends a header, then blocks that each follow their length. */
async function unsnappy(batch: Buffer): Promise<Buffer> {
  if (!batch.subarray(0, JAVA_SNAPPY_MAGIC.length).equals(JAVA_SNAPPY_MAGIC)) return unsnappyBlock(batch);
  const blocks: Buffer[] = [];
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < batch.length;) {
    const end = at + 4 + batch.readUInt32BE(at);
    blocks.push(batch.subarray(at + 4, end));
    at = end;
  }
  return Buffer.concat(await Promise.all(blocks.map(unsnappyBlock)));
}

let zstdLoaded: Promise<void> | undefined;

async function unzstd(batch: Buffer): Promise<Buffer> {
  await (zstdLoaded ??= zstd.init());
  const { buffer, byteOffset, length } = zstd.decompress(batch, { defaultHeapSize: LARGEST_ZSTD_BATCH_BYTES });
  return Buffer.from(buffer, byteOffset, length);
}

/** kafkajs reads only gzip, and one batch in another codec would stop a consumer for good. The services write none. */
export function registerCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  CompressionCodecs[CompressionTypes.Snappy] = () => ({ decompress: unsnappy });
  CompressionCodecs[CompressionTypes.LZ4] = () => ({ decompress: decompressFrame });
  CompressionCodecs[CompressionTypes.ZSTD] = () => ({ decompress: unzstd });
}
