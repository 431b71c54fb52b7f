import { DEFAULT_PRIVACY, type RedactionSettings, type Trace } from '@agentdrift/contracts';
import { decodeTrace, listedTraces, Redactor } from '@agentdrift/traces';
import { wireBodies } from '../pipeline/workload.js';

const BATCH = 50;
const ROUNDS = 200;

const RULES: Record<string, Partial<RedactionSettings>> = {
  'Default rules': {},
  'With emails and phones': { emails: true, phones: true },
  'With one custom pattern': { patterns: [{ name: 'ssn', pattern: String.raw`\b\d{3}-\d{2}-\d{4}\b` }] },
  'No text stored': { store_text: false },
};

/** The quickest round, which other work on the machine disturbs least. */
function microsPerTrace(redactor: Redactor, kilobytes: number): number {
  const nextBody = wireBodies({ kilobytes, batch: BATCH, agents: 10 });
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const traces = listedTraces(JSON.parse(nextBody().toString())).map(decodeTrace) as Trace[];
    const began = performance.now();
    for (const trace of traces) redactor.trace(trace);
    best = Math.min(best, (1000 * (performance.now() - began)) / BATCH);
  }
  return Number(best.toFixed(1));
}

export function timeRedaction(): void {
  const rows = Object.entries(RULES).map(([rules, settings]) => {
    const redactor = new Redactor({ ...DEFAULT_PRIVACY.redaction, ...settings });
    return {
      rules,
      'µs per 2 KB trace': microsPerTrace(redactor, 2),
      'µs per 10 KB trace': microsPerTrace(redactor, 10),
    };
  });
  console.table(rows);
}
