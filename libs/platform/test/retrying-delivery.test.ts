import { RetryingDelivery, DeliveryCancelled } from '../src/bus/retrying-delivery.js';
import { MissingKeyError } from '../src/encryption/keyring.js';
import { log } from '../src/telemetry/log.js';

// Fake timers replace only the global functions.
jest.mock('node:timers/promises', () => ({ setTimeout: (ms) => new Promise((done) => setTimeout(done, ms)) }));

const PLACE = { consumer: 'group/0', firstMessage: '7@1000' };
const parcel = { projectId: 1, sentAt: 1000 };
const ITEMS = Array.from({ length: 100 }, (_, at) => at);
const PIECES = ITEMS.map((at) => ({ origin: `topic/0/7#${at}`, parcel, json: String(at) }));
const never = new Promise(() => {});
const withCode = (code) => Object.assign(new Error('failed'), { code });

describe('a retrying delivery', () => {
  let saved, stored, setAside, healthy, attempts;
  beforeEach(() => {
    log.level = 'silent';
    jest.useFakeTimers({ doNotFake: ['performance'] });
    [saved, stored, setAside, healthy, attempts] = [{ done: 0, tries: 0 }, new Set(), [], true, 0];
  });
  afterEach(() => jest.useRealTimers());

  function start(subscriber, isWanted = () => true) {
    const safeguards = {
      attempts: { read: async () => saved, save: async (_place, progress) => void (saved = progress) },
      stallMs: 16_000,
      pauseMs: 1000,
      serversAreHealthy: async () => healthy,
      setAside: async (_topic, { origin }, reason) => void setAside.push([origin, reason]),
    };
    const deliver = async ({ parcels: [{ items }] }) => {
      attempts++;
      await subscriber(items);
      for (const item of items) stored.add(item);
    };
    return new RetryingDelivery('topic', deliver, safeguards, isWanted).finish(PLACE, PIECES, false);
  }
  const minutesPass = (minutes) => jest.advanceTimersByTimeAsync(minutes * 60_000);
  const expectAllStoredBut = (...missing) => expect(ITEMS.filter((item) => !stored.has(item))).toEqual(missing);

  it('sets aside the items that fail, in few attempts, and delivers the rest', async () => {
    const fail = (items) => (items.includes(37) || items.includes(38)) && Promise.reject(new TypeError('a bug'));
    await Promise.all([start(fail), minutesPass(1)]);
    expect(setAside).toEqual([37, 38].map((at) => [`topic/0/7#${at}`, expect.stringContaining('failed 3 times')]));
    expectAllStoredBut(37, 38);
    expect(attempts).toBeLessThan(35);
  });

  it('sets aside the item that stalls', async () => {
    await Promise.all([start((items) => items.includes(50) && never), minutesPass(2)]);
    expect(setAside).toEqual([['topic/0/7#50', expect.stringContaining('stalled')]]);
    expectAllStoredBut(50);
  });

  it('sets aside the item that kills the process, by what the earlier processes wrote down', async () => {
    let processes = 0;
    for (let finished = false; !finished; processes++) {
      let alive = true;
      const crash = (items) => items.includes(20) && !(alive = false) && never;
      start(crash, () => alive).then(
        () => (finished = true),
        () => {},
      );
      await jest.advanceTimersByTimeAsync(2000);
    }
    expect([processes, setAside]).toEqual([5, [['topic/0/7#20', expect.stringContaining('stopped its consumer')]]]);
    expectAllStoredBut(20);
  });

  it('does not set aside an item that fails twice', async () => {
    let alone = 0;
    const flaky = (items) =>
      items.includes(3) && (items.length > 1 || ++alone < 3) && Promise.reject(withCode('23503'));
    await Promise.all([start(flaky), minutesPass(1)]);
    expect(setAside).toEqual([]);
    expectAllStoredBut();
  });

  it.each([
    ['a refused connection', true, () => Promise.reject(withCode('ECONNREFUSED'))],
    ['a full disk', true, () => Promise.reject(withCode('53100'))],
    ['a read-only database', true, () => Promise.reject(withCode('25006'))],
    ['a missing right', true, () => Promise.reject(withCode('42501'))],
    ['a missing key', true, () => Promise.reject(new MissingKeyError('0a0b0c0d'))],
    ['an error of Kafka', true, () => Promise.reject(Object.assign(new Error(), { name: 'KafkaJSProtocolError' }))],
    ['any error while a server does not answer', false, () => Promise.reject(new Error('unheard of'))],
    ['a hang while a server does not answer', false, () => never],
  ])('sets nothing aside in an hour of %s', async (_name, serversAnswer, trouble) => {
    healthy = serversAnswer;
    let over = false;
    const finishing = start(() => !over && trouble());
    await minutesPass(60);
    [over, healthy] = [true, true];
    await Promise.all([finishing, minutesPass(1)]);
    expect(setAside).toEqual([]);
    expectAllStoredBut();
  });

  it('does not repeat what an earlier consumer finished but could not commit', async () => {
    saved = { done: 98, tries: 0 };
    await start(() => {});
    expect([...stored]).toEqual([98, 99]);
  });

  it('gives up when the partition is lost', async () => {
    const finishing = start(
      () => Promise.reject(withCode('ECONNRESET')),
      () => attempts < 2,
    );
    await Promise.all([expect(finishing).rejects.toBeInstanceOf(DeliveryCancelled), minutesPass(1)]);
    expect(saved).toEqual({ done: 0, tries: 0 });
  });
});
