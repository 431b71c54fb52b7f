import { runResearchAgent } from './index.js';

try {
  const { agent, runs } = await runResearchAgent();
  console.log(`Sent ${runs} runs of ${agent}.`);
} catch (error) {
  console.error(`${(error as Error).message} Check AGENTDRIFT_ENDPOINT and AGENTDRIFT_API_KEY.`);
  process.exitCode = 1;
}
