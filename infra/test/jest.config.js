import { shared } from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  maxWorkers: 2,
  testTimeout: 600_000,
  testMatch: ['<rootDir>/infra/test/*.test.ts'],
};
