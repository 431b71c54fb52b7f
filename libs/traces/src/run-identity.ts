import type { Fingerprint } from '@agentdrift/contracts';

/**
 * A key that is equal for a resent run, and tells it from another run that reuses its id. It leaves out what can be
 * added later or depends on the server: the score, the cost, metadata and tool names. `start` is the sender's own start
 * time, in Unix milliseconds.
 */
export function identityOf(run: Fingerprint, start: number | null): string {
  const { agent, status, latency_ms, llm_calls, tool_calls, input_tokens, output_tokens, response_chars } = run;
  const measured = [status, latency_ms, llm_calls, tool_calls, input_tokens, output_tokens, response_chars];
  const versions = Object.entries(run.versions).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([agent, start && Math.round(start * 1000), measured, versions]);
}
