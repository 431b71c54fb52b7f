import { DataFolder } from '@agentdrift/platform/local';
import type { Diagnosis } from '../doctor/diagnosis.js';
import { diagnose } from '../doctor/index.js';
import { paint, standardOutput, type Style } from '../render/terminal.js';
import { asVariables, type ServerOptions } from './server-options.js';

const STYLES: Record<Diagnosis['result'], Style> = { ok: 'green', warning: 'yellow', failed: 'red' };

function render({ subject, result, detail, fix }: Diagnosis): string {
  const line = `${paint(result.padEnd(7), STYLES[result], standardOutput())}  ${subject}: ${detail}`;
  return (fix ? `${line}\n${fix}` : line).replaceAll('\n', `\n${' '.repeat(9)}`);
}

export async function runDoctor(options: ServerOptions & { json?: boolean }): Promise<void> {
  const checks = await diagnose(asVariables(options), new DataFolder(options.dataDir));
  const text = options.json ? JSON.stringify({ checks }, null, 2) : checks.map(render).join('\n');
  // A connection that never answered would keep the process alive.
  process.stdout.write(`${text}\n`, () => process.exit(checks.some(({ result }) => result === 'failed') ? 1 : 0));
}
