import { setFlagsFromString } from 'node:v8';

/** On a machine with much memory, V8 would let the heap grow to four times what is in use before it collects. */
export const keepHeapSmall = (): void => setFlagsFromString('--heap-growing-percent=80');
