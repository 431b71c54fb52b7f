import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { constants, gunzip } from 'node:zlib';
import { countedBytes } from '@agentdrift/traces';
import { Problem } from './problem.js';

const unzip = promisify(gunzip);
/** The highest ratio that gzip can reach. */
const BEST_RATIO = 1032;
const GZIP_SIZE_BYTES = 4;

const tooLarge = (limit: number): Problem =>
  new Problem(413, `The body is larger than ${limit / 1024 / 1024} MiB, uncompressed. Send it in smaller requests.`);

const tooDense = (limit: number): Problem =>
  new Problem(
    413,
    `The body holds more objects, lists and values than fit in ${limit / 1024 / 1024} MiB. Send it in smaller requests.`,
  );

/** Called with a size before memory is taken for a body, and with its negative when that is freed. It may throw to refuse. */
export type Reserve = (bytes: number) => void;

async function receive(request: IncomingMessage, limit: number, reserve: Reserve): Promise<Buffer> {
  if (Number(request.headers['content-length']) > limit) throw tooLarge(limit);
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    // The stream must outlive a refusal, or the client would see a broken connection in place of the answer.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > limit) throw tooLarge(limit);
      reserve(chunk.length);
      chunks.push(chunk);
    }
  } catch (error) {
    request.resume();
    throw error instanceof Problem ? error : new Problem(400, 'The connection closed before the body was complete.');
  }
  return Buffer.concat(chunks, bytes);
}

/** Gives undefined if there is more than `size`. The result is written in one piece, so it is never copied. */
async function inflateInto(size: number, packed: Buffer, reserve: Reserve): Promise<Buffer | undefined> {
  reserve(size);
  const options = { maxOutputLength: size + 1, chunkSize: Math.max(size + 1, constants.Z_MIN_CHUNK) };
  const body = await unzip(packed, options).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw new Problem(400, `The body is not valid gzip: ${error.message}.`);
  });
  const fits = body !== undefined && body.length <= size;
  reserve(fits ? body.length - size : -size);
  return fits ? body : undefined;
}

/** Gzip ends in the size of its content. That may be wrong, or be only the last member's, so it is just the first try. */
async function inflate(packed: Buffer, limit: number, reserve: Reserve): Promise<Buffer> {
  const most = Math.min(limit, BEST_RATIO * packed.length);
  const stated = packed.length < GZIP_SIZE_BYTES ? 0 : packed.readUInt32LE(packed.length - GZIP_SIZE_BYTES);
  const body =
    (stated < most ? await inflateInto(stated, packed, reserve) : undefined) ??
    (await inflateInto(most, packed, reserve));
  if (!body) throw tooLarge(limit);
  reserve(-packed.length);
  return body;
}

/** A request's body, decompressed, which counts as at most `limit` bytes: see {@link countedBytes}. */
export async function readBody(request: IncomingMessage, limit: number, reserve: Reserve = () => {}): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip')
    throw new Problem(415, 'Content-Encoding must be gzip, or absent.');
  const received = await receive(request, limit, reserve);
  const body = encoding === 'gzip' ? await inflate(received, limit, reserve) : received;
  const counted = countedBytes(body);
  if (counted > limit) throw tooDense(limit);
  reserve(counted - body.length);
  return body;
}
