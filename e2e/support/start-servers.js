// Starts the cluster suites' Postgres, Redis and Kafka once. TEST_INFRASTRUCTURE can name servers that already run.
import { startInfrastructure, Unavailable } from '../../dist/libs/testbed/src/index.js';

export default async function startServers() {
  if (process.env.TEST_INFRASTRUCTURE) return;
  try {
    globalThis.testServers = await startInfrastructure();
    process.env.TEST_INFRASTRUCTURE = JSON.stringify(globalThis.testServers);
  } catch (error) {
    if (!(error instanceof Unavailable) || process.env.CI === 'true') throw error;
    console.warn(`\nThe cluster suites are skipped: ${error.message}`);
    process.env.TEST_SKIP_REASON = error.message;
  }
}
