// Runs one benchmark with its options, or else all of them, each in a process of its own.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SCRIPTS: Record<string, string> = {
  throughput: 'pipeline/main',
  shapes: 'pipeline/shapes',
  peers: 'peers/main',
  scale: 'scale/main',
  upkeep: 'scale/upkeep',
  fleet: 'scale/fleet',
  alerts: 'alerts/main',
  sdk: 'sdk/main',
  detection: 'detection/main',
  gate: 'gate/main',
  privacy: 'privacy/main',
};

const [chosen, ...options] = process.argv.slice(2);
if (chosen !== undefined && !Object.hasOwn(SCRIPTS, chosen)) {
  console.error(`There is no benchmark "${chosen}". The benchmarks: ${Object.keys(SCRIPTS).join(', ')}.`);
  process.exit(1);
}
for (const name of chosen === undefined ? Object.keys(SCRIPTS) : [chosen]) {
  console.log(`\n# ${name}`);
  const script = fileURLToPath(new URL(`${SCRIPTS[name]}.js`, import.meta.url));
  if (spawnSync(process.execPath, [script, ...options], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
