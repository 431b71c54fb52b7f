/** Rejects with `late()` if `work` has not settled in time. The work itself goes on. */
export function withDeadline<T>(ms: number, work: Promise<T>, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export const answerWithin = <T>(ms: number, work: Promise<T>): Promise<T> =>
  withDeadline(ms, work, () => new Error(`no answer within ${ms / 1000} s`));

/** Whether `work` resolves or rejects in time. */
export function settlesWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const settled = (): boolean => true;
  return answerWithin(ms, work.then(settled, settled)).catch(() => false);
}
