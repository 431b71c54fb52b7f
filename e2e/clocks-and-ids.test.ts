import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { eventually, queryOnce, Receiver } from '@agentdrift/testbed';
import { expectSoon, LOOPING, succeed } from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';
import { scrape } from './support/metrics.js';
import { apart, supportRuns, untilJudged } from './support/traces.js';

describeWithServers('runs whose times or ids mislead', () => {
  const receiver = new Receiver();
  let app;
  beforeAll(async () => {
    [app] = await Promise.all([
      deploy({
        AGENTDRIFT_EVALUATION_SECONDS: '1',
        AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1',
        AGENTDRIFT_METRICS_PORT: '0',
      }),
      receiver.start(),
    ]);
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
  });
  afterAll(() => receiver.stop());

  const sql = (text, ...parameters) => queryOnce(app.databaseUrl, text, parameters);
  const noticesOf = (name) => () => receiver.bodies('/hook').filter(({ agent }) => agent === name);
  const report = (name) => app.get(`/agents/${name}/drift`);
  const reason = async (name, code) => (await report(name)).paging.reasons.find((item) => item.code === code)?.summary;
  const untilStatus = (name, expected) => eventually(async () => expect(await report(name)).toMatchObject(expected));

  /** Sends runs that started a moment ago, stamped as a clock with this offset and no zone would. */
  function liveAgent(name, offsetMs) {
    let sent = 0;
    return async (count, options = {}) => {
      const startMs = Date.now() + offsetMs - 3000 - sent;
      const runs = apart(supportRuns(name, sent, count, { startMs, everyMs: 1, ...options }));
      await app.send(JSON.parse(JSON.stringify(runs).replaceAll(/(\.\d{3})Z/g, '$1000')));
      return (sent += count);
    };
  }

  it('pages for an agent whose clock is steadily off, and says so', async () => {
    const pages = async (name, offsetMs, words) => {
      const send = liveAgent(name, offsetMs);
      await eventually(async () => {
        await Promise.all([send(5), sleep(300)]);
        expect(await reason(name, 'clock_offset')).toContain(words);
      });
      await untilJudged(app, name, await send(200));
      await sleep(100);
      const { last_run_at } = await untilJudged(app, name, await send(100, LOOPING));
      expect(Math.abs(Date.now() - Date.parse(last_run_at))).toBeLessThan(2 * MINUTE_MS);
      await expectSoon(noticesOf(name), [{ type: 'drift.detected', page: true }]);
    };
    await Promise.all([pages('new-york', -5 * HOUR_MS, 'behind'), pages('delhi', 5.5 * HOUR_MS, 'ahead')]);
  });

  it('notifies without paging of a drift that is over when it is found', async () => {
    const timing = { startMs: Date.now() - 30 * MINUTE_MS };
    const phase = (from, count, options = {}) => apart(supportRuns('brief', from, count, { ...timing, ...options }));
    await app.send([...phase(0, 300), ...phase(300, 150, LOOPING), ...phase(450, 450)]);
    await expectSoon(noticesOf('brief'), [
      { type: 'drift.detected', page: false, quiet_reason: 'over' },
      { type: 'drift.resolved', page: false, reason: 'recovered' },
    ]);
  });

  it('tells a resend from a different run with the same id, and shows the latter', async () => {
    const startMs = Date.now() - 10 * MINUTE_MS;
    const first = [
      ...supportRuns('counter', 0, 50, { startMs }),
      { run_id: 'timeless', agent: 'counter' },
      ...supportRuns('counter', 50, 1, { startMs: Date.now() + HOUR_MS }),
    ];
    await app.send(first);
    await untilJudged(app, 'counter', 52);
    await succeed(app, 'POST', '/runs/counter-1/scores', { score: 0.5 });
    await app.send([...first, ...first, ...supportRuns('counter', 51, 1, { startMs })]);
    await untilJudged(app, 'counter', 53);
    expect(await reason('counter', 'reused_ids')).toBeUndefined();

    const restarted = [
      ...supportRuns('counter', 0, 20, { startMs: startMs + MINUTE_MS }),
      ...supportRuns('counter', 20, 20, { startMs, ...LOOPING }),
    ];
    await app.send(restarted);
    await app.send([...restarted, { run_id: 'counter-0', agent: 'neighbour' }]);
    await eventually(async () => {
      expect(await reason('neighbour', 'reused_ids')).toContain(': 1 so far');
      expect(await reason('counter', 'reused_ids')).toContain(': 40 so far');
      expect((await scrape(app)).agentdrift_reused_run_ids_total).toBe(41);
    });
    expect((await app.cli(['status'])).stdout).toMatch(/counter .*dropped for a reused id: 40/);
    await expectSoon(noticesOf('counter'), [{ type: 'data.dropped', page: false }]);
  });

  /** A run every 30 seconds for so many minutes, up to the given number of minutes ago. */
  const stoppedAgent = (name, minutes, minutesAgo, options = {}) =>
    supportRuns(name, 0, 2 * minutes, {
      startMs: Date.now() - (minutes + minutesAgo) * MINUTE_MS,
      everyMs: 30_000,
      ...options,
    });

  it('pages for an agent that ran for 90 minutes and has been dead for 50, but not for one with long runs', async () => {
    const lasting = (run) => ({ ...run, ended_at: new Date(Date.parse(run.started_at) + 20 * MINUTE_MS) });
    await app.send(stoppedAgent('patient', 180, 21).map(lasting));
    await untilJudged(app, 'patient', 360);
    await app.send(stoppedAgent('dead', 90, 50));
    await expectSoon(noticesOf('dead'), [{ type: 'data.missing', page: true }]);
    expect([(await report('dead')).status, (await report('patient')).status]).toEqual(['unknown', 'stable']);

    await succeed(app, 'POST', '/agents/dead/baseline', {});
    await app.send(stoppedAgent('dead', 10, 600).map((run) => ({ ...run, run_id: `old-${run.run_id}` })));
    await untilJudged(app, 'dead', 200);
    const { verdicts } = await app.get('/agents/dead/verdicts');
    expect(verdicts.filter(({ previous_status }) => previous_status === 'unknown')).toHaveLength(1);
  });

  it('shows a trial that has stopped as unknown, and alerts nobody', async () => {
    const runs = stoppedAgent('trial', 30, 40);
    await app.send(runs);
    expect((await untilJudged(app, 'trial', 60)).status).toBe('stable');
    await sql(`UPDATE environments SET last_received_at = last_ended_at FROM agents
      WHERE agents.id = agent_id AND agents.name = 'trial'`);
    await untilStatus('trial', { status: 'unknown', silent_since: runs.at(-1).started_at });
    expect(await reason('trial', 'stopped')).toContain('pages nobody');
    await app.send(supportRuns('trial', 60, 1, { startMs: Date.now() - 2 * MINUTE_MS }));
    await untilStatus('trial', { status: 'stable', silent_since: null });
    expect(await sql("SELECT FROM deliveries WHERE notice ->> 'agent' = 'trial'")).toEqual([]);
  });
});
