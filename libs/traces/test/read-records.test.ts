import fc from 'fast-check';
import { readRecords } from '../src/index.js';

async function read(text, pieceLength = 50_000) {
  async function* pieces() {
    for (let at = 0; at < text.length; at += pieceLength) yield text.slice(at, at + pieceLength);
  }
  const records = [];
  for await (const batch of readRecords(pieces())) records.push(...batch);
  return records;
}

const lines = (traces, end = '\n', indent) => traces.map((trace) => JSON.stringify(trace, null, indent)).join(end);
const LAYOUTS = {
  'JSON Lines': (traces) => lines(traces),
  'JSON Lines from Windows, with blank lines': (traces) => `\r\n${lines(traces, '\r\n\r\n')}\r\n`,
  'an array': (traces) => JSON.stringify(traces),
  'an indented array': (traces) => JSON.stringify(traces, null, '\t'),
  'a wrapper with other keys': (traces) => JSON.stringify({ from: { list: [1] }, traces, next: [{}] }, null, 1),
  'one wrapper a line': (traces) => lines(traces.map((trace) => ({ traces: [trace] }))),
  'indented objects, one after another': (traces) => lines(traces, '\n', 2),
};

it.each(Object.entries(LAYOUTS))('reads %s, wherever its pieces end', async (_name, write) => {
  const awkward = fc.array(fc.constantFrom('"', '\\', '{', ']', '\n', '"traces": [', 'é'), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(awkward, { minLength: 1, maxLength: 5 }),
      fc.integer({ min: 1, max: 40 }),
      async (texts, length) => {
        // The first trace fills what the reader looks at before it chooses a layout, so that the rest arrives in pieces.
        const traces = [{ input: 'x'.repeat(66_000) }, ...texts.map((text) => ({ input: text.join(''), spans: [{}] }))];
        expect((await read(write(traces), length + 200)).map(({ value }) => value)).toEqual(traces);
      },
    ),
    { seed: 1, numRuns: 25 },
  );
});

it('gives the line of a broken trace, without its text, and reads on', async () => {
  expect(await read('{"a":1}\n{"secret": oops}\n{"b":2}')).toEqual([
    { line: 1, value: { a: 1 } },
    { line: 2, problem: expect.stringMatching(/^not valid JSON( at character \d+)?$/) },
    { line: 3, value: { b: 2 } },
  ]);
});

it('keeps the traces before the end of an array that was cut short', async () => {
  expect(await read('[\n{"a":1},\n7,\n{"b":')).toEqual([
    { line: 2, value: { a: 1 } },
    { line: 3, problem: 'a trace must be a JSON object' },
    { line: 4, problem: expect.stringContaining('the file ends') },
  ]);
});

it("names the NaN that Python's json module writes", async () => {
  expect(await read('{"run_id": "r", "eval_score": NaN, "agent": "a"}')).toEqual([
    { line: 1, problem: expect.stringContaining('write null for NaN') },
  ]);
});
