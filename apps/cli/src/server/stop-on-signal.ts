/** Shorter than Kubernetes' default grace period. Exiting before the drain ends loses nothing that was acknowledged. */
const DRAIN_LIMIT_MS = 20_000;

/** On the first SIGTERM or Ctrl-C, drains and exits. A second one ends the process at once. */
export function stopOnSignal(stop: () => Promise<void>): void {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  let stoppingSince: number | undefined;
  const onSignal = (): void => {
    // Under npm, one Ctrl-C arrives twice: from the terminal, and forwarded by npm. Only a later signal is a second
    // request.
    if (stoppingSince !== undefined) {
      if (Date.now() - stoppingSince > 500) process.exit(1);
      return;
    }
    stoppingSince = Date.now();
    setTimeout(() => process.exit(1), DRAIN_LIMIT_MS);
    void stop().then(() => process.exit(0));
  };
  for (const signal of signals) process.on(signal, onSignal);
}
