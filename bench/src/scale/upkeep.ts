// The commands that go through a whole installation, in both modes.
import type { RunList } from '@agentdrift/contracts';
import { type Deployment, LocalDeployment, runCli } from '@agentdrift/testbed';
import { loadDeployment, MODES, withDeployment } from '../pipeline/targets.js';
import { agentName, USUAL_SHAPE } from '../pipeline/workload.js';
import { printColumns, type Timings } from '../timing.js';
import { Stopwatch } from './stopwatch.js';

const TRACES = 100_000;

async function runWithServerSettings(watch: Stopwatch, command: string): Promise<void> {
  const name = `agentdrift ${command}`;
  const { code, stdout, stderr } = await watch.time(name, () => runCli([command], watch.app.variables));
  if (code !== 0) throw new Error(`${name}: ${stdout}${stderr}`);
}

async function timeUpkeepCommands(app: Deployment): Promise<Timings> {
  await loadDeployment(app, 'http', USUAL_SHAPE, { until: { traces: TRACES } });
  const watch = await Stopwatch.on(app);
  await runWithServerSettings(watch, 'doctor');
  await watch.run(app instanceof LocalDeployment ? 'encryption rotate' : 'encryption re-encrypt');
  const { runs } = await app.get<RunList>(`/agents/${agentName(0)}/runs?limit=1`);
  await watch.run('erase run', runs[0]!.run_id);
  await watch.run('erase metadata', 'tenant=nobody');
  await watch.run('erase agent', agentName(0));
  await watch.run('erase project', 'default');
  await app.halt('SIGTERM');
  await runWithServerSettings(watch, 'migrate');
  return watch.timings;
}

console.log(`ms, with ${TRACES} runs stored`);
for (const mode of MODES) printColumns({ [mode]: await withDeployment(mode, timeUpkeepCommands) });
