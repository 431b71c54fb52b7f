import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { jsonProblem } from '@agentdrift/traces';
import { Problem } from './problem.js';

const unzip = promisify(gunzip);
const utf8 = new TextDecoder('utf-8', { fatal: true });

const tooLarge = (limit: number): Problem =>
  new Problem(413, `The body is larger than ${limit / 1024 / 1024} MiB, uncompressed. Send it in smaller requests.`);

/** Told of each piece of memory that a body takes. It refuses the request by throwing. */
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

/** A request's body, decompressed, of at most `limit` bytes. */
export async function readBody(request: IncomingMessage, limit: number, reserve: Reserve = () => {}): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip')
    throw new Problem(415, 'Content-Encoding must be gzip, or absent.');
  const received = await receive(request, limit, reserve);
  if (encoding === 'identity') return received;
  const body = await unzip(received, { maxOutputLength: limit, chunkSize: 256 * 1024 }).catch((error: Error) => {
    throw error instanceof RangeError
      ? tooLarge(limit)
      : new Problem(400, `The body is not valid gzip: ${error.message}.`);
  });
  reserve(body.length);
  return body;
}

export function parseJsonBody(body: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new Problem(400, `The body is ${error instanceof SyntaxError ? jsonProblem(error) : 'not valid UTF-8'}.`);
  }
}
