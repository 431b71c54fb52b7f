import { listedTraces, splitBody } from '../src/index.js';

/** Text that a splitter could take for structure. */
const AWKWARD = 'é"],[{\\"traces": [,\\'.repeat(2000);
const TRACES = Array.from({ length: 70 }, (_, n) => ({ run_id: n, input: AWKWARD, traces: [n, { spans: [] }] }));
const LIST = JSON.stringify(TRACES);

const split = (text) => splitBody(Buffer.from(text));

describe('a long body', () => {
  it.each([
    ['a bare list', LIST],
    [
      'a wrapped list',
      `\uFEFF { "note": ["traces"], "kind": "traces", "other": [1], "traces" :\n${LIST}, "after": [2] }`,
    ],
    ['the later of two lists', `{"traces": [1, 2], "traces": ${LIST}}`],
  ])('is read in slices when it is %s', (_name, text) => {
    const { count, slices } = split(text);
    expect(slices.length).toBeGreaterThan(2);
    expect([count, slices.flatMap((slice) => slice())]).toEqual([70, TRACES]);
  });

  it.each([
    ['one trace', `{"run_id": "r", "spans": ${LIST}}`],
    ['a list that a later key replaces', `{"traces": ${LIST}, "\\u0074races": [7]}`],
    ['a list inside another field', `{"inner": {"traces": ${LIST}}}`],
  ])('gives what JSON.parse does when it is %s', (_name, text) => {
    expect(split(text).slices.flatMap((slice) => slice())).toEqual(listedTraces(JSON.parse(text)));
  });

  it.each([
    ['is cut short', LIST.slice(0, -1)],
    ['has a wrong bracket', `${LIST.slice(0, -1)}}`],
    ['has a broken last trace', `${LIST.slice(0, -1)},{"run_id"}]`],
    ['ends in a comma', `["${'x'.repeat(3e6)}",]`],
    ['has text after it', `${LIST} more`],
  ])('gives no trace when it %s', (_name, text) => {
    expect(() => split(text)).toThrow('not valid JSON');
  });
});
