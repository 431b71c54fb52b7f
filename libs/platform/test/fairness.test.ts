import { setTimeout as sleep } from 'node:timers/promises';
import { RAW_TRACES } from '@agentdrift/contracts';
import { eventually, isInstalled, startLocalRedis } from '@agentdrift/testbed';
import { Redis } from 'ioredis';
import { Allowance } from '../../access/src/allowance.js';
import { RateLimit } from '../../access/src/rate-limit.js';
import { DirectBus } from '../src/bus/direct-bus.js';

describe('an allowance', () => {
  it.each([1, 70, 5000])('holds a sender of batches of %i to its rate', (batch) => {
    const allowance = new Allowance(100);
    let sent = 0;
    for (let now = 0; now < 600_000; now += 5) {
      if (allowance.waitMs(now) > 0) continue;
      allowance.spend(batch, now);
      sent += batch;
    }
    expect(sent).toBeGreaterThanOrEqual(60_000);
    expect(sent).toBeLessThanOrEqual(60_000 + 100 + batch);
  });

  it('never refuses a sender who keeps to the rate', () => {
    const allowance = new Allowance(100);
    for (let now = 0; now < 600_000; now += 5000) {
      expect(allowance.waitMs(now)).toBe(0);
      allowance.spend(500, now);
    }
  });
});

(isInstalled('redis-server') ? describe : describe.skip)('a rate limit in a cluster', () => {
  let server, redis;
  beforeAll(async () => {
    server = await startLocalRedis();
    redis = new Redis(server.address, { maxRetriesPerRequest: null, retryStrategy: () => 50 }).on('error', () => {});
  });
  afterAll(async () => {
    redis.disconnect();
    await server.stop();
  });

  it('is shared between replicas, under a key that expires', async () => {
    const [first, second] = [new RateLimit(10, redis, 'shared'), new RateLimit(10, redis, 'shared')];
    await redis.ping();
    first.spend(1000);
    // One trace for each try is within the rate, so only the other replica's debt can refuse it.
    await eventually(() => expect(() => second.spend(1)).toThrow('over its limit'));
    expect(await redis.pttl('shared')).toBeGreaterThan(90_000);
  });

  it('goes on alone while Redis is away, and does not charge for that time again', async () => {
    const limit = new RateLimit(1000, redis, 'alone');
    await server.interrupt();
    for (let step = 0; step < 20; step++) {
      limit.spend(100);
      await sleep(100);
    }
    await server.resume();
    await redis.ping();
    await sleep(50);
    expect(await redis.pttl('alone')).toBeLessThan(200);
    limit.spend(9000);
    expect(() => limit.spend(1)).toThrow('over its limit');
  });
});

describe('the direct bus', () => {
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
