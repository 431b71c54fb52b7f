import { HOUR_MS, SECOND_MS } from '@agentdrift/contracts';
import { addMeasurement, emptySummary } from '@agentdrift/engine';
import { Database } from '@agentdrift/platform';
import { eventually } from '@agentdrift/testbed';
import { startFeature } from '@agentdrift/testbed/feature';
import { decodeTrace, fingerprintTrace } from '@agentdrift/traces';
import { SelfRunMeasurements1799070000000 } from '../../platform/src/database/migrations/1799070000000-self-run-measurements.js';
import { SelfRunRepository } from '../src/baselines/self-run.repository.js';
import {
  AgentFinder,
  Charts,
  DetectionModule,
  EpisodeService,
  PinService,
  RunRecorder,
  SelfRunService,
  SettingsService,
} from '../src/index.js';

const caller = { actor: 'tester', project: { id: 1, name: 'default' }, role: 'admin', audit: {} };
const START = Date.now() - HOUR_MS / 2;

let feature, finder, episodes;
beforeAll(async () => {
  feature = await startFeature([DetectionModule]);
  [finder, episodes] = [feature.get(AgentFinder), feature.get(EpisodeService)];
});
afterAll(() => feature.stop());

/** Records runs number `from` and up, which each call these tools, and gives the agent once a look has counted them. */
async function send(agent, from, count, tools = ['search']) {
  const items = Array.from({ length: count }, (_, at) => {
    const trace = decodeTrace({
      run_id: `${agent}-${from + at}`,
      agent,
      status: 'success',
      spans: tools.map((name) => ({ type: 'tool', name })),
    });
    const fingerprint = fingerprintTrace(trace, START + (from + at) * 5 * SECOND_MS);
    return { fingerprint, block_id: 1, revision: 0, counted: true, received_at: fingerprint.started_at };
  });
  await feature.get(RunRecorder).record({ parcels: [{ projectId: 1, sentAt: Date.now(), items }], foreign: [] });
  return eventually(async () => {
    const found = await finder.find(caller, agent);
    expect(found.agent.runs).toBe(from + count);
    return found;
  });
}

async function drifting(agent) {
  await send(agent, 0, 200);
  const found = await send(agent, 200, 80, ['search', 'search', 'search', 'refund']);
  expect(found.agent.status).toBe('drift');
  return found;
}

const episodesOf = (found) => episodes.list(found, { limit: 10, offset: 0 });
const statusOf = async (name) => {
  const { agent, environments } = await finder.find(caller, name);
  return [agent.status, environments[0].judgement.status];
};

it('saves what a look and an acceptance decide, and numbers their verdicts without a gap', async () => {
  const found = await drifting('accepted');
  const [{ id }] = await episodesOf(found);
  expect(await episodes.accept(caller, id)).toMatchObject({ id, resolution: { reason: 'accepted' } });
  await expect(episodes.accept(caller, id)).rejects.toThrow('already ended');
  expect(await statusOf('accepted')).not.toContain('drift');
  const verdicts = (await episodes.listVerdicts(found)).reverse();
  expect(verdicts.map(({ sequence }) => sequence)).toEqual(verdicts.map((_, at) => at + 1));
  expect(verdicts.slice(1).map(({ previous_status }) => previous_status)).toEqual(
    verdicts.slice(0, -1).map(({ status }) => status),
  );
  expect(verdicts.flatMap(({ ended }) => ended)).toMatchObject([{ id }]);
});

it('ends the open episode when monitoring is turned off', async () => {
  const found = await drifting('stopped');
  await finder.change(found, (lock) => feature.get(SettingsService).save(caller, lock, { monitor: false }, []));
  expect(await statusOf('stopped')).toEqual(['unknown', 'unknown']);
  expect(await episodesOf(found)).toMatchObject([{ resolution: { reason: 'monitoring_off' } }]);
  await expect(feature.get(PinService).pin(caller, 'stopped', {})).rejects.toThrow('Monitoring is off');
});

it('charts a stored summary whatever its tools are called, and in whatever order its keys are', async () => {
  const found = await send('charted', 0, 10, ['a\0b', '\ud800', ',"tools":']);
  const chart = async () => {
    const { runs, signals } = await feature.get(Charts).series(found, {});
    const toolCalls = signals.find(({ signal }) => signal === 'tool_calls').values;
    return [runs.reduce((sum, count) => sum + count), [...new Set(toolCalls)]];
  };
  expect(await chart()).toEqual([10, [3]]);
  // Passing through jsonb sorts the keys, and puts spaces between them.
  const reorder = 'UPDATE summaries SET summary = summary::jsonb::text WHERE environment_id = $1';
  await feature.get(Database).query(reorder, [found.environments[0].id]);
  expect(await chart()).toEqual([10, [3]]);
});

describe("a self-run's measurements", () => {
  const signalsOf = (quality) => addMeasurement(emptySummary(), 'quality_score', quality).signals;
  const standing = ({ environments }, since = 0) =>
    feature.get(SelfRunRepository).standing(environments[0].id, new Date(since));

  it('stand for an hour, or for three periods of the current schedule', async () => {
    const found = await send('measured', 0, 10);
    const [selfRuns, { id }] = [feature.get(SelfRunService), found.environments[0]];
    await finder.change(found, (lock) => selfRuns.record(lock, { [id]: signalsOf(1) }, null));
    await finder.change(found, (lock) => selfRuns.record(lock, { [id]: signalsOf(0.5) }, null));
    expect([await standing(found), await standing(found, Date.now() + HOUR_MS)]).toEqual([signalsOf(0.5), undefined]);
    await feature.get(Database).query(`UPDATE self_run_measurements SET measured_at = now() - interval '2 hours'`);
    expect(await standing(found)).toBeUndefined();
    await finder.change(found, (lock) => selfRuns.setSchedule(lock, HOUR_MS / SECOND_MS));
    expect(await standing(found)).toEqual(signalsOf(0.5));
  });

  it('are copied from the latest self-run by the migration', async () => {
    const found = await send('upgraded', 0, 10);
    await feature.get(Database).transaction(async (tx) => {
      await tx.query(
        `INSERT INTO replay_settings (agent_id, project_id, schedule_seconds, body) VALUES ($1, 1, 7200, '')`,
        [found.agent.id],
      );
      for (const [hoursAgo, quality, variant] of [
        [4, 1, null],
        [3, 0.5, null],
        [2, 0, 'experiment'],
      ]) {
        await tx.query(
          `INSERT INTO replays (project_id, source_id, target_id, variant, trigger, requested_by, status, total, finished_at, measurements)
           VALUES (1, $1, $1, $2, 'manual', 'tester', 'completed', 1, now() - $3 * interval '1 hour', $4)`,
          [found.agent.id, variant, hoursAgo, { [found.environments[0].id]: signalsOf(quality) }],
        );
      }
      await tx.query('DROP TABLE self_run_measurements');
      await new SelfRunMeasurements1799070000000().up(tx.queryRunner);
    });
    expect(await standing(found)).toEqual(signalsOf(0.5));
  });
});
