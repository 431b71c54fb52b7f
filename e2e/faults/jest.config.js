import { shared } from '../../jest.config.js';

export default {
  ...shared,
  rootDir: '../..',
  maxWorkers: 2,
  testTimeout: 600_000,
  verbose: true,
  testMatch: ['<rootDir>/e2e/faults/*.faults.ts'],
};
