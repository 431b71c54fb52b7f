import { startFeature } from '@agentdrift/testbed/feature';
import { RunsModule } from '../src/index.js';
import { BlobStore } from '../src/storage/blob-store.js';
import { blobStoreContract } from './blob-store.contract.js';
import { runStoreContract } from './run-store.contract.js';

let feature;
beforeAll(async () => {
  feature = await startFeature([RunsModule]);
});
afterAll(() => feature.stop());

describe('runs in Postgres', () => {
  runStoreContract(() => feature);
});
describe('blocks in Postgres', () => {
  blobStoreContract(() => feature.get(BlobStore));
});
