import type { Fingerprint } from '@agentdrift/contracts';

/**
 * What no resend changes. It leaves out what can be added later or depends on the server: the score, the cost, metadata
 * and the names of tools. `start` is the stated one, in Unix milliseconds.
 */
export function identityOf(run: Fingerprint, start: number | null): string {
  const { agent, status, latency_ms, llm_calls, tool_calls, input_tokens, output_tokens, response_chars } = run;
  const measured = [status, latency_ms, llm_calls, tool_calls, input_tokens, output_tokens, response_chars];
  const versions = Object.entries(run.versions).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([agent, start && Math.round(start * 1000), measured, versions]);
}
