import { parseSettingsFile } from '../src/client/settings-file.js';

it('reads agents from every document, with anchors and names that look like numbers', () => {
  const text =
    'agents:\r\n  a: &shared\r\n    monitor: false\r\n  2.10:\r\n    <<: *shared\r\n---\r\nagents:\r\n  team/b:\r\n';
  expect(parseSettingsFile(text)).toEqual({
    problems: [],
    agents: [
      { name: 'a', settings: { monitor: false }, line: 2 },
      { name: '2.10', settings: { monitor: false }, line: 4 },
      { name: 'team/b', settings: {}, line: 8 },
    ],
  });
});

it.each([
  ['agents:\n  a:\n    monitor: true\n    sampl_rate: 1\n', 4, 'agents.a.sampl_rate: is not a setting'],
  ['agents:\n  a:\n    alert_integrations:\n      - ops\n      - 7\n', 5, 'expected string'],
  ['agents:\n  a: {}\n  a: {}\n', 3, 'unique'],
  ['agents:\n\ta: {}\n', 2, 'Tabs'],
  ['# settings\nmonitor: true\n', 2, 'belongs under "agents"'],
])('gives the line of the error in %j', (text, line, message) => {
  expect(parseSettingsFile(text).problems).toContainEqual({ line, message: expect.stringContaining(message) });
});
