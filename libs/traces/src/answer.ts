/** The completion text in a model span's output, or undefined if it holds none. */
export function answerText(output: unknown): string | undefined {
  return typeof output === 'string' ? output : undefined;
}
