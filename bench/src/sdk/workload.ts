export const SPANS_PER_RUN = 8;

type Step = <Input, Output>(
  kind: 'run' | 'llm' | 'tool',
  name: string,
  fn: (input: Input) => Promise<Output>,
) => (input: Input) => Promise<Output>;

export interface Instrumentation {
  step: Step;
  usage(inputTokens: number, outputTokens: number): void;
  flush(): Promise<unknown>;
}

export const MODEL = 'gpt-4.1';
const QUESTION = 'Why was my card charged twice for the order that I placed on Tuesday, and when will I get a refund?';
const ANSWER = 'The second charge is a hold, not a payment. Your bank releases it within five working days. '.repeat(2);

/** One run, four model calls and three tool calls, none of which does any work. */
export function buildAgent(instrumentation: Instrumentation, name = 'billing-helper'): () => Promise<string> {
  const { step } = instrumentation;
  const ask = step('llm', 'ask', async (_prompt: string) => {
    instrumentation.usage(812, 64);
    return ANSWER;
  });
  const lookUp = step('tool', 'look_up', async ({ order }: { order: string; fields: string[] }) => ({
    order,
    status: 'shipped',
    total: 48.5,
  }));
  const agent = step('run', name, async (question: string) => {
    for (let turn = 0; turn < 3; turn++) {
      await ask(question);
      await lookUp({ order: `A-${turn}`, fields: ['status', 'total'] });
    }
    return ask(question);
  });
  return () => agent(QUESTION);
}
