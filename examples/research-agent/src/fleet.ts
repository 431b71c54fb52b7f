import { run, score, tool } from '@agentdrift/sdk';
import { type Reply, simulatedModel } from './simulation/model.js';
import { answerWithTools, type Tool } from './simulation/tool-loop.js';
import type { World } from './simulation/world.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/** One of the research agent's neighbours in the demo. */
export interface Neighbour {
  agent: string;
  runs: number;
  everyMs: number;
  model: string;
  prompt: string;
  /** Each tool's name, description and usual milliseconds. */
  tools: [name: string, description: string, ms: number][];
  /** The question and the model's replies, for a run this long before the end of the demo's history. */
  script(world: World, ageMs: number): { question: string; replies: Reply[]; quality: number; pace?: number };
  versions(ageMs: number): Record<string, string>;
}

const TENANTS = ['north', 'north', 'south', 'west'];

/** Stable, through a release that changes nothing. */
const support: Neighbour = {
  agent: 'support-agent',
  runs: 1150,
  everyMs: 5 * MINUTE_MS,
  model: 'claude-haiku-4-5',
  prompt: "You answer a shop's customers. Look their order up first, and never promise what the policy does not.",
  tools: [
    ['find_order', 'Look up an order.', 180],
    ['track_parcel', 'Ask the carrier where a parcel is.', 520],
    ['start_return', 'Create a return label.', 340],
  ],
  script({ random }) {
    const order = `A-${random.integer(10_000, 99_999)}`;
    const returning = random.chance(0.3);
    const text = returning
      ? `A return label for order ${order} is on its way to you. The refund follows within five days of the parcel reaching us.`
      : `Order ${order} left the depot this morning, and should reach you on ${random.pick(['Tuesday', 'Thursday', 'Friday'])}.`;
    return {
      question: returning ? `I would like to send back order ${order}.` : `Where is order ${order}?`,
      replies: [
        { tool: 'find_order', args: { id: order } },
        { tool: returning ? 'start_return' : 'track_parcel', args: { id: order } },
        { text },
      ],
      quality: 0.9,
    };
  },
  versions: (ageMs) => ({ prompt_version: '6', agent_version: ageMs > 50 * HOUR_MS ? '1.12.0' : '1.12.1' }),
};

/** Nothing was released, but its provider's model became slower and wordier a day ago. */
const summariser: Neighbour = {
  agent: 'invoice-summariser',
  runs: 960,
  everyMs: 6 * MINUTE_MS,
  model: 'gpt-4o-mini',
  prompt: 'Summarise the invoice for an approver in one sentence.',
  tools: [['fetch_invoice', "Read an invoice's text.", 140]],
  script({ random }, ageMs) {
    const changed = ageMs < 26 * HOUR_MS;
    const id = `INV-${random.integer(1000, 9999)}`;
    const gist = `${id} is for ${random.integer(200, 9000)} euros of ${random.pick(['freight', 'packaging', 'software licences'])}, due in ${random.pick([14, 30, 60])} days.`;
    const padding = [
      'It is worth checking the amount against the purchase order before approving it.',
      'The payment terms appear to be in line with those that this supplier usually offers.',
      'Let me know if you would like a breakdown of the individual lines.',
    ].slice(0, changed ? random.integer(2, 3) : Number(random.chance(0.1)));
    return {
      question: `Summarise ${id}.`,
      replies: [{ tool: 'fetch_invoice', args: { id } }, { text: [gist, ...padding].join(' ') }],
      quality: 0.92,
      pace: changed ? 1.5 : 1,
    };
  },
  versions: () => ({ prompt_version: '3' }),
};

/** Too new to judge. */
const analyst: Neighbour = {
  agent: 'sql-analyst',
  runs: 14,
  everyMs: 9 * MINUTE_MS,
  model: 'gpt-4.1-mini',
  prompt: 'Answer questions about sales by querying the warehouse.',
  tools: [
    ['describe_table', "List a table's columns.", 60],
    ['run_query', 'Run a read-only query.', 1100],
  ],
  script({ random }) {
    const month = random.pick(['September', 'October', 'November']);
    return {
      question: `How many orders did we have in ${month}?`,
      replies: [
        { tool: 'describe_table', args: { id: 'orders' } },
        { tool: 'run_query', args: { id: `orders-in-${month}` } },
        { text: `There were ${random.integer(8000, 12_000)} orders in ${month}.` },
      ],
      quality: 0.8,
    };
  },
  versions: () => ({ prompt_version: '1' }),
};

export const NEIGHBOURS = [support, summariser, analyst];

export function playNeighbour(world: World, neighbour: Neighbour, runId: string, ageMs: number): void {
  const { agent, model, prompt } = neighbour;
  const { question, replies, quality, pace } = neighbour.script(world, ageMs);
  const tools = neighbour.tools.map(([name, description, ms]): Tool => {
    const call = tool(name, ({ id }: Record<string, string>) => {
      world.take(ms);
      return { id, found: true };
    });
    return { name, description, parameters: ['id'], call };
  });
  const chat = simulatedModel(world, () => replies.shift()!, pace);
  const metadata = { tenant: world.random.pick(TENANTS) };
  run({ agent, runId, versions: neighbour.versions(ageMs), metadata, input: question }, () => {
    const answer = answerWithTools({ model, prompt, tools, maxTurns: 5, chat }, question);
    score(Math.min(1, Math.round(world.random.normal(quality, 0.05) * 100) / 100));
    return answer;
  });
}
