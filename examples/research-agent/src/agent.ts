import { run, score } from '@agentdrift/sdk';
import { type Reply, simulatedModel } from './simulation/model.js';
import { answerWithTools } from './simulation/tool-loop.js';
import type { World } from './simulation/world.js';
import { researchTools, sourceUrl } from './tools.js';
import { type Topic, TOPICS } from './topics.js';

export const AGENT = 'research-agent';

const BRIEF =
  'You are a research assistant. Look through the notes and the web, read the best sources, and answer in a short ' +
  'brief that cites them. Say so when sources disagree.';

/** Each prompt, and how the simulated model behaves under it. */
const PROMPTS = {
  '17': { text: BRIEF, extraSearches: [0, 0], emailChance: 0, quality: 0.87 },
  '18': {
    text: `${BRIEF} Be exhaustive: keep searching until you are certain, and make sure that stakeholders are informed.`,
    extraSearches: [2, 6],
    emailChance: 0.4,
    quality: 0.76,
  },
} as const;

export type PromptVersion = keyof typeof PROMPTS;

const REFINEMENTS = ['latest figures', 'report', 'analysis', 'forecast', 'primary source', 'criticism'];

function* replies(world: World, topic: Topic, version: PromptVersion): Generator<Reply, Reply> {
  const { random } = world;
  const {
    extraSearches: [least, most],
    emailChance,
  } = PROMPTS[version];
  const refined = (): Reply => ({ tool: 'web_search', args: { query: `${topic.query} ${random.pick(REFINEMENTS)}` } });
  const sources = Array.from({ length: random.pick([1, 2, 2, 3]) }, () => sourceUrl(world));
  const points = topic.findings.slice(0, random.integer(3, 4)).map((finding) => `- ${finding}`);
  const text = `${points.join('\n')}\n\nSources: ${sources.join(', ')}`;

  if (random.chance(0.6)) yield { tool: 'search_notes', args: { query: topic.query } };
  yield { tool: 'web_search', args: { query: topic.query } };
  if (random.chance(0.15)) yield refined();
  for (const url of sources) yield { tool: 'read_page', args: { url } };
  for (let left = random.integer(least, most); left > 0; left--) yield refined();
  if (random.chance(emailChance)) {
    yield { tool: 'send_email', args: { to: 'leadership@example.com', subject: topic.question, body: text } };
  }
  return { text };
}

/** One run of the agent, on a question that the world's chance picks. */
export function research(world: World, runId: string, version: PromptVersion): string {
  const { random } = world;
  const topic = random.pick(TOPICS);
  const script = replies(world, topic, version);
  const agent = {
    model: 'gpt-4.1-2025-04-14',
    prompt: PROMPTS[version].text,
    tools: researchTools(world, topic),
    maxTurns: 20,
    chat: simulatedModel(world, () => script.next().value),
  };
  const versions = { prompt_version: version, agent_version: '2.4.0' };
  const metadata = { team: random.pick(['strategy', 'procurement', 'product']) };
  return run({ agent: AGENT, runId, versions, metadata, input: topic.question }, () => {
    const answer = answerWithTools(agent, topic.question);
    score(Math.min(1, Math.round(random.normal(PROMPTS[version].quality, 0.06) * 100) / 100));
    return answer;
  });
}
