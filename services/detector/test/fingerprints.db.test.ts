import { readFileSync } from 'node:fs';
import { FINGERPRINTS } from '@agentdrift/contracts';
import { Bus } from '@agentdrift/platform';
import { RunReader } from '@agentdrift/runs';
import { startFeature } from '@agentdrift/testbed/feature';
import { detector } from '../src/index.js';

const [{ item: released }] = JSON.parse(readFileSync('libs/contracts/examples/fingerprints.json', 'utf8'));

let service;
beforeAll(async () => {
  service = await startFeature([detector.module]);
});
afterAll(() => service.stop());

it("takes the ids of an earlier release's fingerprint from its metadata, and leaves the publisher's item alone", async () => {
  const metadata = { user_id: 'Ann Lee of 4 High Street', question: 'Where is the parcel that I ordered?' };
  const item = { ...released, fingerprint: { ...released.fingerprint, metadata } };
  const before = JSON.stringify(item);
  await service.get(Bus).publish(FINGERPRINTS, 1, [item]);
  expect(JSON.stringify(item)).toBe(before);
  const { fingerprint } = await service.get(RunReader).find(1, 'support-0');
  expect(fingerprint).toMatchObject({ conversation_id: null, user_id: metadata.user_id, input_tokens: 100 });
});
