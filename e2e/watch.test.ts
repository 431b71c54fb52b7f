import { episodeDetailSchema, episodeListSchema, verdictListSchema } from '@agentdrift/contracts';
import { eventually, runCli } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { seeded, supportRuns, untilJudged } from './support/traces.js';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

describeWithServers('the watch', () => {
  let app;
  beforeAll(async () => {
    app = await deploy({ AGENTDRIFT_EVALUATION_SECONDS: '1' });
  });

  const episodesOf = async (agent) =>
    episodeListSchema.parse(await app.get(`/agents/${agent}/episodes`)).episodes.reverse();
  const LOOPING = { loops: 3, versions: { prompt_version: '2' } };

  /** Sends one agent's runs phase by phase, and gives its status after each. */
  function agentNamed(name, shared = {}) {
    const startMs = Date.now() - 50 * MINUTE;
    let sent = 0;
    return async (count, options = {}) => {
      await app.send(supportRuns(name, sent, count, { startMs, ...shared, ...options }));
      return (await untilJudged(app, name, (sent += count))).status;
    };
  }

  it('holds an episode open past the rolling window and a restart, until behaviour returns', async () => {
    const send = agentNamed('lasting');
    expect([await send(200), await send(40, LOOPING), await send(400, LOOPING)]).toEqual(['stable', 'drift', 'drift']);
    const [open] = await episodesOf('lasting');
    expect(open).toMatchObject({
      past: false,
      resolution: null,
      onset: { run_id: 'lasting-200' },
      changes: [{ from: '1', to: '2' }],
    });
    await app.halt('SIGTERM');
    await app.start();
    expect(await app.get('/agents/lasting/drift')).toMatchObject({ status: 'drift', episode: { id: open.id } });
    await send(300);
    expect(await episodesOf('lasting')).toMatchObject([{ id: open.id, resolution: { reason: 'recovered' } }]);
    expect(episodeDetailSchema.parse(await app.get(`/episodes/${open.id}`)).report.findings).not.toHaveLength(0);
    const { verdicts } = verdictListSchema.parse(await app.get('/agents/lasting/verdicts'));
    expect(verdicts.map(({ sequence }) => sequence)).toEqual(verdicts.map((_, at) => verdicts.length - at));
    expect(verdicts.flatMap(({ ended }) => ended.map(({ id }) => id))).toEqual([open.id]);
  });

  it('accepts a new normal, and stays quiet when it is rolled back', async () => {
    const send = agentNamed('accepted');
    await send(200);
    await send(80, LOOPING);
    const [{ id }] = await episodesOf('accepted');
    expect(await app.cli(['accept', 'accepted'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Accepted'),
    });
    expect((await app.api('POST', `/episodes/${id}/accept`)).status).toBe(409);
    expect([await send(200, LOOPING), await send(300)]).toEqual(['stable', 'stable']);
    expect(await episodesOf('accepted')).toMatchObject([{ id, resolution: { reason: 'accepted' } }]);
    expect((await app.cli(['episodes', 'accepted'])).stdout).toMatch(/production\s+high\s+accepted/);
  });

  it('watches each environment on its own', async () => {
    const send = agentNamed('staged');
    const staging = (version) => ({
      loops: 2 * version,
      versions: { environment: 'staging', prompt_version: String(version) },
    });
    await send(200);
    expect([await send(100, staging(1)), await send(60, staging(4)), await send(60)]).toEqual([
      'stable',
      'drift',
      'drift',
    ]);
    expect(await app.get('/agents/staged/drift')).toMatchObject({ environment: 'staging', status: 'drift' });
    expect(await app.get('/agents/staged/drift?environment=production')).toMatchObject({
      status: 'stable',
      episode: null,
    });
  });

  it('names the other agents that drifted at the same time on the same model', async () => {
    for (const name of ['twin-a', 'twin-b']) {
      const send = agentNamed(name, { startMs: Date.now() - 30 * MINUTE });
      await send(200);
      await send(200, { slowdown: 3 });
    }
    const [{ coinciding, changes }] = await episodesOf('twin-a');
    expect(changes).toEqual([]);
    expect(coinciding).toContainEqual(expect.objectContaining({ agent: 'twin-b', models: ['gpt-4o-mini'] }));
  });

  /** Calm, looping after a release, calm again, and then slow with no release. */
  const story = (agent, timing) => [
    ...supportRuns(agent, 0, 500, timing),
    ...supportRuns(agent, 500, 300, { ...timing, ...LOOPING }),
    ...supportRuns(agent, 800, 700, timing),
    ...supportRuns(agent, 1500, 400, { ...timing, slowdown: 3 }),
  ];

  /** Batches in which no run is more than `reach` places from its own, with every third batch repeated. */
  function disorder(runs, reach, size) {
    const random = seeded(7);
    const batches = Array.from({ length: runs.length / size }, (_, at) => ({
      runs: runs.slice(at * size, (at + 1) * size),
      place: at * size + random() * reach,
    }));
    return batches
      .sort((a, b) => a.place - b.place)
      .flatMap(({ runs }, at) => (at % 3 ? [runs] : [runs, runs.toReversed()]));
  }

  async function expectSameAsScan(agent, runs, past) {
    const scan = await runCli(['scan', '-', '--json'], {}, runs.map((run) => JSON.stringify(run)).join('\n'));
    const scanned = JSON.parse(scan.stdout).agents[0].episodes.map((episode) => [
      episode.onset_run_id,
      episode.opened_run_id,
      episode.resolved_run_id,
      past,
    ]);
    expect(scanned).toHaveLength(2);
    await untilJudged(app, agent, runs.length);
    await eventually(async () => {
      const found = await episodesOf(agent);
      expect(
        found.map((episode) => [
          episode.onset.run_id,
          episode.opened_run_id,
          episode.resolution?.run_id ?? null,
          past && episode.past,
        ]),
      ).toEqual(scanned);
    });
  }

  it('finds the episodes that scan finds, with batches repeated and shuffled within the allowance', async () => {
    const runs = story('shuffled', { startMs: Date.now() - 40 * MINUTE });
    for (const batch of disorder(runs, 150, 25)) await app.send(batch);
    await expectSameAsScan('shuffled', runs, false);
  });

  it('finds them among conversations, and says what came closest in a stable agent', async () => {
    const inConversations = (runs) =>
      runs.map((run, at) => ({ ...run, metadata: { session_id: `chat-${Math.floor(at / 40)}-${at % 7}` } }));
    const runs = inConversations(story('chatty', { startMs: Date.now() - 40 * MINUTE }));
    for (const batch of disorder(runs, 150, 25)) await app.send(batch);
    await expectSameAsScan('chatty', runs, false);

    await app.send(inConversations(supportRuns('calm', 0, 400)));
    await untilJudged(app, 'calm', 400);
    expect(await app.get('/agents/calm/drift')).toMatchObject({
      status: 'stable',
      closest: expect.arrayContaining([expect.objectContaining({ summary: expect.stringContaining(', but ') })]),
    });
  });

  it('finds them in history that is sent in any order, and marks them as past', async () => {
    const runs = story('backfilled', { startMs: Date.now() - 30 * DAY, everyMs: MINUTE });
    for (const batch of disorder(runs, 5000, 100)) await app.send(batch);
    await expectSameAsScan('backfilled', runs, true);
    expect((await app.get('/agents/backfilled/drift')).status).toBe('drift');
  });

  it('adds the episodes of older history without disturbing an open one', async () => {
    const send = agentNamed('veteran');
    await send(400);
    await send(60, LOOPING);
    const [open] = await episodesOf('veteran');
    const history = story('veteran', { startMs: Date.now() - 30 * DAY, everyMs: MINUTE }).slice(0, 1500);
    await app.send(history.map((run) => ({ ...run, run_id: `old-${run.run_id}` })));
    await eventually(async () =>
      expect(await episodesOf('veteran')).toMatchObject([
        { past: true, onset: { run_id: 'old-veteran-500' }, resolution: { reason: 'recovered' } },
        { id: open.id, past: false, resolution: null },
      ]),
    );
  });

  it('ends an episode as "no data" when a steady agent falls silent, and goes on when it is back', async () => {
    const timing = { startMs: Date.now() - 20 * MINUTE - 460 * 30_000, everyMs: 30_000 };
    await app.send([
      ...supportRuns('muted', 0, 400, timing),
      ...supportRuns('muted', 400, 60, { ...timing, ...LOOPING }),
    ]);
    await eventually(async () =>
      expect(await app.get('/agents/muted/drift')).toMatchObject({
        status: 'unknown',
        silent_since: expect.any(String),
      }),
    );
    expect(await episodesOf('muted')).toMatchObject([{ past: false, resolution: { reason: 'no_data' } }]);
    await app.send(supportRuns('muted', 499, 1, timing));
    expect((await untilJudged(app, 'muted', 461)).silent_since).toBeNull();
  });

  it('accepts an announced release after its soak, unless errors get worse', async () => {
    const failing = (run) => ({ ...run, status: 'error' });
    for (const [name, spoil] of [
      ['planned', (run) => run],
      ['botched', failing],
    ]) {
      const startMs = Date.now() - 20 * MINUTE;
      await app.send(supportRuns(name, 0, 200, { startMs }));
      await untilJudged(app, name, 200);
      const announced = await app.cli([
        'release',
        name,
        '--field',
        'prompt_version',
        '--value',
        '2',
        '--soak-minutes',
        '0.05',
        '--budget',
        'all=400%',
      ]);
      expect(announced.code).toBe(0);
      await app.send(supportRuns(name, 200, 60, { startMs, ...LOOPING }).map(spoil));
      await untilJudged(app, name, 260);
    }
    await eventually(async () =>
      expect(await episodesOf('planned')).toMatchObject([{ intended: true, resolution: { reason: 'accepted' } }]),
    );
    expect(await episodesOf('botched')).toMatchObject([{ intended: false, resolution: null }]);
  });
});
