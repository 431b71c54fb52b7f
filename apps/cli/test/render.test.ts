import { stripVTControlCharacters } from 'node:util';
import { reportWindows } from '@agentdrift/engine';
import { researchAgent } from '../../../libs/engine/test/sample-runs.js';
import { renderFindings } from '../src/render/findings.js';
import { renderReport } from '../src/render/report.js';
import { renderTable } from '../src/render/table.js';

const plain = { colour: false, columns: 80 };

function drifted(habits) {
  const runs = researchAgent(1);
  return reportWindows([
    ...runs(200),
    ...runs(60, { extraSearches: 3, versions: { prompt_version: '18' }, ...habits }),
  ]);
}

test('a table aligns wide characters and wraps its last column', () => {
  const columns = [{ title: 'Name' }, { title: 'Runs', align: 'right' as const }, { title: 'Note' }];
  const rows = [
    ['検索ツール', '7', 'short'],
    ['fetch', '1,200', 'a note that is too long for one line'],
  ];
  expect(renderTable(columns, rows, { colour: false, columns: 45 }).split('\n')).toEqual([
    'Name         Runs  Note',
    '検索ツール      7  short',
    'fetch       1,200  a note that is too long',
    '                   for one line',
  ]);
});

test('a report leads with its status and sentence, and fits the terminal', () => {
  const text = renderReport('research', drifted({ latency_ms: null }), plain);
  expect(text).toMatch(
    /^research {2}drift {2}score \d+, 50 runs against 200\n\nSince 2026-09-16 12:20 UTC, steps rose/,
  );
  expect(text).toContain('prompt_version 17 → 18, since 2026-09-16 12:20 UTC, at the onset');
  expect(text).toContain('No longer recorded: Latency');
  expect(text).toMatch(/^Steps +[\d.]+ +[\d.]+ +\+\d+% +high$/m);
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test('colour changes nothing but colour', () => {
  const coloured = renderReport('research', drifted({}), { ...plain, colour: true });
  expect(coloured).toContain('\u001b[31mdrift');
  expect(stripVTControlCharacters(coloured)).toBe(renderReport('research', drifted({}), plain));
});

test('control characters in names do not reach the terminal', () => {
  const name = 'x\u001b[2J\r\u009b\u202e';
  const text = renderReport(name, drifted({ lastTool: name, run_id: name, versions: { [name]: name } }), plain);
  expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(text).toContain('x\\u001b[2J\\u000d');
});

test('nothing to show is said in words', () => {
  expect(renderFindings([], plain)).toBe('No findings.');
  expect(renderReport('new', reportWindows([]), plain)).toBe(
    'new  unknown  0 runs against 0\n\nToo few runs to judge: 0 of 20 baseline and 0 of 10 current runs.',
  );
});
