import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agent, chat, exportOf, span } from '../../../libs/traces/test/otlp/exports.js';
import { TraceFiles } from '../src/trace-files.js';

const folder = mkdtempSync(join(tmpdir(), 'agentdrift-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

const call = (digit, id) => span({ traceId: digit.repeat(32), id, parent: 1, attributes: chat(100, 10) });
const root = (digit) => span({ traceId: digit.repeat(32), id: 1, attributes: agent('support') });

let written = 0;
function file(...spans) {
  const path = join(folder, `${written++}.json`);
  writeFileSync(path, JSON.stringify(exportOf(spans)));
  return path;
}

/** For each file, what was given while it was read: each run's first digit and number of spans, and any error. */
async function read(paths) {
  const files = new TraceFiles(paths.length);
  const given = paths.map(() => []);
  for (const [at, path] of paths.entries()) {
    try {
      for await (const records of files.read(path)) {
        for (const { value, file: begunIn } of records)
          given[at].push(`${value.run_id[0]}: ${value.spans.length} spans from file ${paths.indexOf(begunIn)}`);
      }
    } catch (error) {
      given[at].push(error.message.slice(0, 11));
    }
  }
  return given;
}

it('puts together OTLP traces that are spread over files, and holds a whole one for only one file more', async () => {
  const paths = [
    file(call('a', 2), root('a'), call('b', 2), call('c', 2), root('d')),
    file(call('b', 3), root('b'), call('d', 2)),
    file(call('e', 2), root('e')),
    file(call('c', 3), root('c')),
  ];
  expect(await read(paths)).toEqual([
    [],
    ['a: 2 spans from file 0'],
    ['b: 3 spans from file 0', 'd: 2 spans from file 0'],
    ['c: 3 spans from file 0', 'e: 2 spans from file 2'],
  ]);
});

it('gives the runs of earlier files when the last cannot be read', async () => {
  expect(await read([file(call('a', 2), root('a')), join(folder, 'missing')])).toEqual([
    [],
    ['a: 2 spans from file 0', 'Cannot read'],
  ]);
});
