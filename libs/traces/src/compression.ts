import { type BrotliOptions, constants } from 'node:zlib';

/**
 * The compression settings for traces. Ingest and the bus share them, so that a size checked at ingest holds on the
 * bus.
 */
export const FAST_BROTLI: BrotliOptions = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 }, chunkSize: 256 * 1024 };
