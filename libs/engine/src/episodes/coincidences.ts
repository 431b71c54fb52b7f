import { type Coincidence, MINUTE_MS, type Onset } from '@agentdrift/contracts';
import type { Summary } from '../summary/summary.js';
import type { Usage } from '../summary/usage.js';

const SAME_TIME_MS = 10 * MINUTE_MS;
const MIN_SHARE = 0.05;

/** What places an episode in time and on its models and tools. */
export interface Footprint {
  agent: string;
  environment: string;
  ordinal: number;
  onset: Onset;
  models: string[];
  tools: string[];
}

const common = ({ names }: Usage, runs: number): string[] =>
  Object.keys(names).filter((name) => names[name]![0] >= MIN_SHARE * runs).sort(); // prettier-ignore

export function footprintOf(
  agent: string,
  environment: string,
  { ordinal, onset, current }: { ordinal: number; onset: Onset; current: Summary },
): Footprint {
  const { models, tools, runs } = current;
  return { agent, environment, ordinal, onset, models: common(models, runs), tools: common(tools, runs) };
}

const startsBy = (a: Onset, b: Onset): boolean => Date.parse(a.earliest) <= Date.parse(b.latest) + SAME_TIME_MS;

/** The episodes of other agents whose onset ranges are within ten minutes of this one's, on a shared model or tool. */
export function coincidences(episode: Footprint, others: readonly Footprint[]): Coincidence[] {
  return others.flatMap(({ agent, environment, ordinal, onset, ...used }) => {
    if (agent === episode.agent || !startsBy(onset, episode.onset) || !startsBy(episode.onset, onset)) return [];
    const models = used.models.filter((name) => episode.models.includes(name));
    const tools = used.tools.filter((name) => episode.tools.includes(name));
    return models.length + tools.length > 0 ? [{ agent, environment, ordinal, models, tools }] : [];
  });
}
