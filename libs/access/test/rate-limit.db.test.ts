import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, isInstalled, startLocalRedis } from '@agentdrift/testbed';
import { Redis } from 'ioredis';
import { RateLimit } from '../src/rate-limit.js';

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
