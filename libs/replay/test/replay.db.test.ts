import { FAILURES_TO_SUSPEND, replaySettingsSchema } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { AgentDirectory } from '@agentdrift/runs';
import { startFeature } from '@agentdrift/testbed/feature';
import { ReplayModule, ReplayService, SessionService } from '../src/index.js';
import { ReplaySessionRepository } from '../src/sessions/replay-session.repository.js';
import { ReplayLeaseRepository } from '../src/storage/replay-lease.repository.js';
import { ReplayResultRepository } from '../src/storage/replay-result.repository.js';
import { ReplaySettingsRepository } from '../src/storage/replay-settings.repository.js';
import { ReplaySpendingRepository } from '../src/storage/replay-spending.repository.js';

const CALLER = { project: { id: 1, name: 'default' }, actor: 'a test' };
const COMPLETED = { status: 'completed', reason: null };
const RESULT = { pair: { error: null, distance: 0 }, text: { prompt: 'Hello' }, costUsd: 0.25 };

// Without the runner's module no call is made, so the tests play the worker.
let feature, tx, replays, leases, results;
beforeAll(async () => {
  feature = await startFeature([ReplayModule]);
  [replays, leases, results] = [ReplayService, ReplayLeaseRepository, ReplayResultRepository].map((type) =>
    feature.get(type),
  );
  tx = feature.get(Database).manager;
});
afterAll(() => feature.stop());

async function agentWithTwoSessions(name) {
  const agent = { id: (await feature.get(AgentDirectory).findOrCreate(1, [name])).get(name).id, project_id: 1 };
  const target = { provider: 'http', base_url: 'http://target.invalid' };
  const settings = replaySettingsSchema.parse({ enabled: true, schedule_seconds: 86_400, target });
  await feature.get(ReplaySettingsRepository).save(tx, agent, settings);
  const call = { span_id: 's', environment: 'production', model: 'm', measures: {}, request: {}, answer: {} };
  const sessions = ['first', 'second'].map((run_id) => ({ ...call, run_id }));
  await feature.get(ReplaySessionRepository).add(agent, sessions);
  return agent;
}

async function claimedReplay(name) {
  await agentWithTwoSessions(name);
  return leases.claim((await replays.start(CALLER, name, {})).id);
}

it('pauses, resumes and cancels a replay, within its own project only', async () => {
  await agentWithTwoSessions('controlled');
  const { id, ...started } = await replays.start(CALLER, 'controlled', {});
  expect(started).toMatchObject({ status: 'pending', total: 2, self_run: true });
  await expect(replays.cancel({ project: { id: 2 } }, id)).rejects.toThrow('has no replay');
  const statuses = [];
  for (const verb of ['pause', 'pause', 'resume', 'cancel']) statuses.push((await replays[verb](CALLER, id)).status);
  expect(statuses).toEqual(['paused', 'paused', 'pending', 'cancelled']);
  await expect(replays.resume(CALLER, id)).rejects.toThrow('has ended');
});

it('lets another worker take over an expired lease, and counts a session that both answered once', async () => {
  const lost = await claimedReplay('taken-over');
  expect(await leases.claim(lost.id)).toBeUndefined();
  await tx.query(`UPDATE replays SET leased_until = now() - interval '1 second' WHERE id = $1`, [lost.id]);
  const current = await leases.claim(lost.id);
  const [session] = await results.unsent(current);
  for (const worker of [lost, current]) await results.save(tx, worker, session, RESULT);
  await leases.release(lost);
  expect(await leases.end(tx, lost, COMPLETED, null, null)).toBe(false);
  expect(await replays.find(CALLER, lost.id)).toMatchObject({ status: 'running', done: 1, cost_usd: 0.25 });
});

it('allows a change of target only before the first result', async () => {
  const replay = await claimedReplay('moved');
  const confirm = (digest) => leases.confirmTarget(replay, digest);
  expect([await confirm('a'), await confirm('b')]).toEqual([true, true]);
  await results.save(tx, replay, (await results.unsent(replay))[0], RESULT);
  expect([await confirm('a'), await confirm('b')]).toEqual([false, true]);
});

it("takes a deleted session out of a running replay, and out of that replay's total", async () => {
  const [replay, sessions] = [await claimedReplay('erased'), feature.get(SessionService)];
  await sessions.remove(CALLER, 'erased', (await sessions.list(CALLER, 'erased'))[0].id);
  for (const session of await results.unsent(replay)) await results.save(tx, replay, session, RESULT);
  await leases.end(tx, replay, COMPLETED, null, null);
  expect(await replays.find(CALLER, replay.id)).toMatchObject({ status: 'completed', total: 1, done: 1 });
});

it('keeps concurrent calls within the daily limit, and refunds what they did not use', async () => {
  const [replay, spending] = [await claimedReplay('thrifty'), feature.get(ReplaySpendingRepository)];
  const limits = { cost_ceiling_usd: 10, token_limit: null, daily_limit_usd: 1 };
  const outcomes = await Promise.all([1, 2, 3].map(() => spending.reserve(replay, { usd: 0.4, tokens: 9 }, limits)));
  expect(outcomes.filter((outcome) => outcome === 'daily_limit_usd')).toHaveLength(1);
  const reserved = outcomes.find(({ day }) => day);
  await spending.settle(tx, replay, reserved, { usd: 0.1, tokens: 3 });
  expect((await replays.list(CALLER, 'thrifty')).spent_today_usd).toBe(0.5);
});

it('suspends a schedule once after failures in a row, and resumes it after a success', async () => {
  const [agent, settings] = [await agentWithTwoSessions('failing'), feature.get(ReplaySettingsRepository)];
  const suspensions = [];
  for (let failures = 1; failures <= FAILURES_TO_SUSPEND + 1; failures++)
    if (await settings.countFailure(tx, agent)) suspensions.push(failures);
  expect(suspensions).toEqual([FAILURES_TO_SUSPEND]);
  const schedule = async () => (await replays.list(CALLER, 'failing')).schedule;
  expect(await schedule()).toMatchObject({ next_run_at: null, suspended_at: expect.any(String) });
  await settings.countSuccess(tx, agent);
  expect(await schedule()).toEqual({ next_run_at: expect.any(String), failures: 0, suspended_at: null });
});
