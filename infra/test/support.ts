import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { SETTING_NAMES } from '@agentdrift/platform';
import { cleanVariables, isInstalled, removeFolder, scratchFolder } from '@agentdrift/testbed';
import { parseAllDocuments } from 'yaml';
import { DATABASE_AUTHORITY, SECRET_SETTINGS } from '../../apps/cli/src/server/setting-files.js';

/** The machine's variables, less those of the npm script that runs these tests, and with no telemetry. */
export const outsideVariables = () => ({
  ...Object.fromEntries(Object.entries(cleanVariables()).filter(([name]) => !/^(npm_|INIT_CWD|NODE_ENV)/.test(name))),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  DO_NOT_TRACK: '1',
  SCARF_ANALYTICS: 'false',
});

/** Runs a program that has to succeed, and gives its output. */
export const run = ([program, ...args], { input = '', env = {}, ...options } = {}) =>
  new Promise((resolve, reject) => {
    const all = { ...options, env: { ...outsideVariables(), ...env }, maxBuffer: Infinity };
    const child = execFile(program, args, all, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
    child.stdin.on('error', () => {}).end(input);
  });

/** `describe`, or a skip on a developer's machine that lacks a program. */
export function describeWith(programs, title, body) {
  const missing = process.env.CI === 'true' ? [] : programs.filter((program) => !isInstalled(program));
  (missing.length > 0 ? describe.skip : describe)(missing.length > 0 ? `${title} (needs ${missing})` : title, body);
}

const folders = [];
afterAll(() => folders.forEach(removeFolder));

/** Lasts until the end of the test file. */
export const newFolder = () => folders[folders.push(scratchFolder()) - 1];

/** Copies what a clone would hold if everything were committed. */
export function copySources(target) {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    encoding: 'utf8',
  });
  for (const file of files.split('\0').filter((path) => path !== 'node_modules' && existsSync(path)))
    cpSync(file, join(target, file));
  return target;
}

export const parseManifests = (text) =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(Boolean);

export const renderChart = async (...args) =>
  parseManifests(await run(['helm', 'template', 'agentdrift', 'infra/k8s', ...args]));

export const composeModel = async (folder = '.') =>
  JSON.parse(await run(['docker-compose', 'config', '--format', 'json'], { cwd: folder }));

export const PRODUCT_SETTINGS = [...SETTING_NAMES, DATABASE_AUTHORITY];
const READ_BY_LIBRARIES = ['NODE_ENV', 'NODE_EXTRA_CA_CERTS', 'HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'];
const READ = new Set([...PRODUCT_SETTINGS, ...SECRET_SETTINGS.map((name) => `${name}_FILE`), ...READ_BY_LIBRARIES]);

export const unreadVariables = (names) => names.filter((name) => !READ.has(name));
