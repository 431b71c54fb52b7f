import { setFlagsFromString } from 'node:v8';
import type { Config } from '../config.js';

/** Collecting less often is faster. A service has 300 MB to stay within, and local mode 600. */
const GROWTH_PERCENT = { service: 60, local: 150 };

/** On a machine with much memory, V8 would let the heap grow to four times what is in use before it collects. */
export function limitHeapGrowth({ cluster }: Config): void {
  setFlagsFromString(`--heap-growing-percent=${cluster ? GROWTH_PERCENT.service : GROWTH_PERCENT.local}`);
}
