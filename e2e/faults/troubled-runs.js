// Loaded into a fingerprinter with `--import`. It stands in for a bug that only one run brings out, chosen by its id.
import 'reflect-metadata';
import { Fingerprinter } from '../../dist/libs/intake/src/fingerprinter.js';

const PAST_THE_SESSION_MS = 12_000;

const TROUBLES = {
  fails: () => Promise.reject(new TypeError('a bug')),
  hangs: () => new Promise(() => {}),
  crashes: () => process.kill(process.pid, 'SIGKILL'),
  blocks: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAST_THE_SESSION_MS),
};

const processSoundly = Reflect.get(Fingerprinter.prototype, 'process');
Fingerprinter.prototype.process = async function (projectId, received) {
  for (const { trace } of received) await TROUBLES[trace.run_id]?.();
  return processSoundly.call(this, projectId, received);
};
