const warned = new Set<string>();

/** Logs at most one warning for each topic, so that a lasting fault cannot flood the agent's log. */
export function warnOnce(topic: string, message: string): void {
  if (warned.has(topic)) return;
  warned.add(topic);
  console.warn(`[agentdrift] ${message}`);
}

export function rearmWarning(topic: string): void {
  warned.delete(topic);
}

export const messageOf = (error: unknown): string =>
  (error as Error | undefined)?.message || (error as NodeJS.ErrnoException | undefined)?.code || String(error);
