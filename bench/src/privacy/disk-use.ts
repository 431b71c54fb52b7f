import { setTimeout as sleep } from 'node:timers/promises';
import { changedPrivacy, DAY_MS, DEFAULT_PRIVACY, MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import { LocalDeployment, queryOnce } from '@agentdrift/testbed';
import { wireBodies } from '../pipeline/workload.js';

const RUNS_PER_SECOND = 300;
const KEPT_MS = 30 * SECOND_MS;
const MINUTES = 10;

const SIZES = `SELECT (SELECT count(*) FROM runs) AS "runs kept",
  round(pg_total_relation_size('runs') / 1e6, 1) AS "runs MB", round(pg_total_relation_size('trace_blocks') / 1e6, 1) AS "bodies MB",
  round(pg_database_size(current_database()) / 1e6, 1) AS "database MB"`;

/** Sends at a steady rate to a project that keeps runs for less time than the API allows, and prints sizes each minute. */
export async function showDiskUse(): Promise<void> {
  const app = await LocalDeployment.start({ AGENTDRIFT_SWEEP_SECONDS: '5' });
  try {
    const days = KEPT_MS / DAY_MS;
    const settings = changedPrivacy(DEFAULT_PRIVACY, { retention: { trace_days: days, fingerprint_days: days } });
    await queryOnce(app.databaseUrl, 'INSERT INTO project_privacy SELECT id, 1, $1 FROM projects', [settings]);
    const nextBody = wireBodies({ kilobytes: 2, batch: RUNS_PER_SECOND, agents: 5 });
    const began = Date.now();
    for (let second = 1; second * SECOND_MS <= MINUTES * MINUTE_MS; second++) {
      const { status } = await app.api('POST', '/traces', nextBody());
      if (status !== 202) throw new Error(`POST /traces answered ${status}`);
      await sleep(Math.max(0, began + second * SECOND_MS - Date.now()));
      if (second % 60 !== 0) continue;
      const [sizes] = await queryOnce(app.databaseUrl, SIZES);
      console.log(JSON.stringify({ minute: second / 60, sent: second * RUNS_PER_SECOND, ...sizes }));
    }
  } finally {
    await app.dispose();
  }
}
