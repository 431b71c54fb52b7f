import { fingerprintTrace } from '@agentdrift/traces';
import { BATCH_BOUNDS, cellBatches } from '../src/summaries/cells.js';

const START = Date.UTC(2026, 0, 1);

// Few enough that a fingerprint keeps every name.
const spans = Array.from({ length: 12 }, (_, at) => ({ type: 'tool', name: 'page'.padEnd(150 + at, 'x') }));
const runs = Array.from({ length: 200 }, (_, at) =>
  fingerprintTrace({ run_id: `r${2000 - at}`, agent: 'wiki', versions: {}, spans }, START + at),
);

it('summarises runs with many names and version values in batches of bounded size', () => {
  const versioned = runs.map((run, at) => ({ ...run, versions: { a: `${at}`, b: `${at}` } }));
  const batches = [...cellBatches({ new: versioned, revised: [], removed: [], segmentBy: new Map() })];
  expect(batches.flat().map(({ summary }) => summary.runs)).toEqual([200, ...Array(400).fill(1)]);
  const { tools, transitions } = batches[0][0].summary;
  const cellChars = [...Object.keys(tools.names), ...Object.keys(transitions.names)].join('').length;
  expect(Math.max(...batches.map(({ length }) => length))).toBe(Math.ceil(BATCH_BOUNDS.nameChars / cellChars));
});
