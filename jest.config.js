import { readFileSync } from 'node:fs';

const readJson = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), 'utf8'));
const aliases = Object.entries(readJson('./tsconfig.base.json').compilerOptions.paths);

export const shared = {
  // Node 20 cannot load ES modules inside Jest, so dependencies are turned into CommonJS too.
  transform: {
    '\\.m?[jt]s$': ['@swc/jest', { jsc: readJson('./.swcrc').jsc, swcrc: false, module: { type: 'commonjs' } }],
  },
  transformIgnorePatterns: ['/node_modules/playwright-core/'],
  moduleNameMapper: {
    ...Object.fromEntries(aliases.map(([alias, [path]]) => [`^${alias}$`, `<rootDir>/${path}`])),
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/.nx', '<rootDir>/.cache'],
};

// Jest's sandbox makes every read of a global slow, and the engine's inner loops read these.
const inProcess = { ...shared, sandboxInjectedGlobals: ['Math', 'Number'] };

/** The same end-to-end tests run in both modes, apart from those named `*.local.test.ts` or `*.cluster.test.ts`. */
const endToEnd = (mode, otherMode) => ({
  ...shared,
  displayName: mode,
  globals: { MODE: mode },
  testMatch: ['<rootDir>/e2e/**/*.test.ts'],
  testPathIgnorePatterns: [`\\.${otherMode}\\.test\\.ts$`],
});

export default {
  maxWorkers: 2,
  testTimeout: 180_000,
  projects: [
    {
      ...inProcess,
      displayName: 'unit',
      testMatch: ['<rootDir>/{libs,services,apps,sdk,examples}/*/test/**/*.test.ts'],
      testPathIgnorePatterns: ['\\.db\\.test\\.ts$', '<rootDir>/libs/engine/'],
    },
    {
      ...inProcess,
      displayName: 'engine',
      testMatch: ['<rootDir>/{libs/engine,bench}/test/**/*.test.ts'],
    },
    { ...shared, displayName: 'features', testMatch: ['<rootDir>/{libs,services}/*/test/**/*.db.test.ts'] },
    endToEnd('local', 'cluster'),
    {
      ...endToEnd('cluster', 'local'),
      globalSetup: '<rootDir>/e2e/support/start-servers.js',
      globalTeardown: '<rootDir>/e2e/support/stop-servers.js',
    },
  ],
};
