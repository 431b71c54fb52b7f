import { guard, Policy, tool } from '@agentdrift/sdk';
import type { Tool } from './simulation/tool-loop.js';
import type { World } from './simulation/world.js';
import type { Topic } from './topics.js';

const policy = new Policy({
  default: 'allow',
  tools: { send_email: { action: 'block', reason: 'The research agent may not contact people' } },
});

const SITES = ['trade-journal', 'market-data', 'policy-watch', 'analyst-notes', 'industry-news'];

export const sourceUrl = (world: World): string =>
  `https://${world.random.pick(SITES)}.example/articles/${world.random.integer(1000, 9999)}`;

export function researchTools(world: World, { findings }: Topic): Tool[] {
  const { random } = world;
  const passages = (count: number): string[] => Array.from({ length: count }, () => random.pick(findings));

  const search = tool('web_search', (_args: object) => {
    world.take(650);
    return passages(random.integer(4, 6)).map((snippet) => ({ url: sourceUrl(world), snippet }));
  });

  const read = tool('read_page', ({ url }: Record<string, string>) => {
    const timesOut = random.chance(0.02);
    world.take(timesOut ? 3000 : 900, timesOut ? 0.01 : 0.4);
    if (timesOut) throw new Error(`${url} did not answer in 3 seconds`);
    return { url, text: passages(random.integer(10, 18)).join(' ') };
  });

  const recall = tool({ name: 'search_notes', type: 'retrieval' }, (_args: object) => {
    world.take(90);
    return passages(2);
  });

  const email = tool('send_email', (_args: object) => {
    world.take(300);
    return { queued: true };
  });

  return [
    { name: 'search_notes', description: "Search the team's earlier research.", parameters: ['query'], call: recall },
    { name: 'web_search', description: 'Search the web.', parameters: ['query'], call: search },
    { name: 'read_page', description: 'Read the text of a web page.', parameters: ['url'], call: read },
    {
      name: 'send_email',
      description: 'Send an email.',
      parameters: ['to', 'subject', 'body'],
      call: guard({ policy }, email),
    },
  ];
}
