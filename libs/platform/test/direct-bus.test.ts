import { RAW_TRACES } from '@agentdrift/contracts';
import { DirectBus } from '../src/bus/direct-bus.js';
import { itKeepsTheBusContract } from './bus-contract.js';

describe('the direct bus', () => {
  itKeepsTheBusContract(() => new DirectBus());

  it("delivers a quiet project's parcel ahead of a flood's backlog, and keeps each project's order", async () => {
    const bus = new DirectBus();
    const delivered = [];
    bus.addHandler(
      RAW_TRACES.name,
      async ({ parcels }) => void delivered.push(...parcels.map(({ items }) => items[0])),
    );
    const flood = Array.from({ length: 50 }, (_, at) => at);
    await Promise.all([
      ...flood.map((at) => bus.publish(RAW_TRACES, 1, Array(1000).fill(at))),
      bus.publish(RAW_TRACES, 2, ['quiet']),
    ]);
    expect(delivered.indexOf('quiet')).toBe(3);
    expect(delivered.filter((item) => item !== 'quiet')).toEqual(flood);
  });
});
