import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import type { Config } from '../config.js';

/** Collecting less often is faster. A service has 300 MB to stay within, and local mode 600. */
const GROWTH_PERCENT = { tight: 60, roomy: 150 };
const ROOMY_HEAP_BYTES = 2 ** 30;

/**
 * On a machine with much memory, V8 would let the heap grow to four times what is in use before it collects. Local mode
 * collects as often as a service does when it has little memory, as under `--max-old-space-size=512`.
 */
export function limitHeapGrowth({ cluster }: Config): void {
  const isRoomy = !cluster && getHeapStatistics().heap_size_limit >= ROOMY_HEAP_BYTES;
  setFlagsFromString(`--heap-growing-percent=${isRoomy ? GROWTH_PERCENT.roomy : GROWTH_PERCENT.tight}`);
}
