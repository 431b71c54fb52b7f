import { randomBytes } from 'node:crypto';
import { ALERTS, OTLP_SPANS, RAW_TRACES, VERDICTS } from '@agentdrift/contracts';
import { eventually } from '@agentdrift/testbed';

const numbered = (count, fields = (_n) => ({})) => Array.from({ length: count }, (_, n) => ({ n, ...fields(n) }));
const byNumber = (items) => [...items].sort((a, b) => a.n - b.n);

/**
 * What every bus has to do. `connect` gives a bus that is not yet listening. Rebalancing and setting messages aside are
 * Kafka's alone, and the fault suites test them.
 */
export function itKeepsTheBusContract(connect) {
  let bus;
  let project = 0;
  let failuresLeft = 0;
  const parcels = [];
  const received = (projectId = project) =>
    parcels.filter((parcel) => parcel.projectId === projectId).flatMap(({ items }) => items);
  const expectReceived = (items, projectId = project) =>
    eventually(() => expect(byNumber(received(projectId))).toEqual(items));

  beforeAll(async () => {
    bus = await connect();
    for (const { name } of [RAW_TRACES, OTLP_SPANS, VERDICTS]) {
      bus.addHandler(name, async (batch) => {
        if (failuresLeft-- > 0) throw Object.assign(new Error('the database is away'), { code: 'ECONNREFUSED' });
        parcels.push(...batch.parcels);
      });
    }
    await bus.listen(() => {});
  });
  // Each test has projects of its own, so that it sees only its own items.
  beforeEach(() => void (project += 2));
  afterAll(async () => {
    await bus.close();
    await bus.disconnect();
  });

  it.each([RAW_TRACES, VERDICTS])('delivers the items of $name under their project, with the time', async (topic) => {
    const [first, second] = ['support', 'billing'].map((agent) => numbered(3, () => ({ agent, text: 'Grüße 👋' })));
    const began = Date.now();
    await Promise.all([bus.publish(topic, project, first), bus.publish(topic, project + 1, second)]);
    const ended = Date.now();
    await Promise.all([expectReceived(first), expectReceived(second, project + 1)]);
    expect(parcels.at(-1).sentAt).toBeGreaterThanOrEqual(began);
    expect(parcels.at(-1).sentAt).toBeLessThanOrEqual(ended);
  });

  it('leaves the list as it was, so that publishing it again sends everything again', async () => {
    const items = numbered(3);
    await bus.publish(RAW_TRACES, project, items);
    await bus.publish(RAW_TRACES, project, items);
    expect(items).toEqual(numbered(3));
    await expectReceived(byNumber([...items, ...items]));
  });

  it('loses nothing while the subscriber fails, if a publish that rejects is repeated', async () => {
    const items = numbered(5);
    failuresLeft = 2;
    await eventually(() => bus.publish(RAW_TRACES, project, items));
    await expectReceived(numbered(5));
    expect(failuresLeft).toBeLessThan(0);
  });

  it('keeps the order of the items that share a key', async () => {
    const spans = numbered(60, (n) => ({ trace_id: `trace-${n % 6}` }));
    for (let at = 0; at < spans.length; at += 12) await bus.publish(OTLP_SPANS, project, spans.slice(at, at + 12));
    await expectReceived(spans);
    const ofTrace = (items, id) => items.filter(({ trace_id }) => trace_id === id);
    for (const { trace_id } of spans.slice(0, 6))
      expect(ofTrace(received(), trace_id)).toEqual(ofTrace(spans, trace_id));
  });

  it('takes a list that is larger than one Kafka message', async () => {
    const items = numbered(30, () => ({ text: randomBytes(50_000).toString('hex') }));
    await bus.publish(RAW_TRACES, project, items);
    await expectReceived(items);
  });

  it('takes an empty list, and items for outside readers, and delivers neither', async () => {
    await bus.publish(RAW_TRACES, project, []);
    await bus.publish(ALERTS, project, numbered(1));
    await bus.publish(RAW_TRACES, project + 1, numbered(1));
    await expectReceived(numbered(1), project + 1);
    expect(parcels.filter(({ projectId }) => projectId === project)).toEqual([]);
  });
}
