// What `ServicesThread` runs.
import { once } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { Config, startPlatform } from '@agentdrift/platform';
import { DataFolder } from '@agentdrift/platform/local';
import type { ServicesStart } from './services-thread.js';
import { LOAD_SERVICE } from './services.js';

const parent = parentPort!;
const services = await Promise.all(Object.values(LOAD_SERVICE).map((load) => load()));

const [{ variables, keyFolder }] = (await once(parent, 'message')) as [ServicesStart];
const keySaver =
  keyFolder === undefined ? undefined : (keys: readonly string[]) => new DataFolder(keyFolder).saveKeys(keys);
const platform = await startPlatform(Config.local(variables, keySaver), 'local', services);
parent.postMessage(platform.url);

await once(parent, 'message');
await platform.stop();
parent.postMessage('stopped');
