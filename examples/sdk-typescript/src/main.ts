// A small support agent. After `npm run build`: node dist/examples/sdk-typescript/src/main.js
import {
  configure,
  flush,
  guard,
  GuardrailBlocked,
  llm,
  observe,
  recordUsage,
  setMetadata,
  tool,
} from '@agentdrift/sdk';

const TOTALS = new Map([
  ['A-1', 24],
  ['A-2', 480],
]);

configure({
  policy: {
    default: 'block',
    tools: { find_order: 'allow', refund: { action: 'approval', reason: 'Refunds move money' } },
  },
  approvalHandler: ({ args: [, amount] }) => Number(amount) <= 100,
});

const findOrder = guard(tool({ name: 'find_order', type: 'retrieval' }, async (id: string) => TOTALS.get(id)!));
const refund = guard(tool('refund', async (id: string, amount: number) => `refunded ${amount} for ${id}`));

// Stands in for a model. With a real one, `wrapOpenAI(new OpenAI())` records all of this by itself.
const writeReply = llm({ name: 'write_reply', model: 'gpt-4.1-mini' }, async (outcome: string) => {
  recordUsage({ inputTokens: 310, outputTokens: 24 });
  return `Thanks for your patience. We have ${outcome}.`;
});

const handleReturn = observe({ agent: 'support-agent', versions: { prompt_version: '1' } }, async (id: string) => {
  setMetadata({ channel: 'email' });
  try {
    return await writeReply(await refund(id, await findOrder(id)));
  } catch (error) {
    if (!(error instanceof GuardrailBlocked)) throw error;
    return writeReply('passed your request to a colleague');
  }
});

for (const id of TOTALS.keys()) console.log(await handleReturn(id));
process.exitCode = (await flush()) ? 0 : 1;
