import { type BrotliOptions, constants } from 'node:zlib';

/** The one compression setting for traces, so that a size measured at the door holds on the bus. */
export const FAST_BROTLI: BrotliOptions = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 }, chunkSize: 256 * 1024 };
