import type { Dice } from './dice.js';

export interface Agent {
  /** A run's steps: `llm` or a tool's name. `difficulty` is 1 on average. */
  plan: (dice: Dice, difficulty: number) => string[];
  /** The gamma shape of each call's tokens and time. */
  steadiness: number;
  failures: number;
  /** The share of runs that have an evaluation score. */
  scored: number;
}

const LOOKUPS = ['find_order', 'find_customer', 'check_stock', 'track_parcel', 'find_invoice', 'read_policy'];
const PAGE_ACTIONS = [
  'click',
  'read_page',
  'type',
  'scroll',
  'open_url',
  'go_back',
  'select',
  'screenshot',
  'download',
];

export const AGENTS: Record<string, Agent> = {
  helpdesk: {
    plan(dice, difficulty) {
      const steps = ['llm', dice.pick(LOOKUPS)];
      while (dice.chance(Math.min(0.8, 0.35 * difficulty))) steps.push(dice.pick(LOOKUPS));
      return [...steps, 'llm', ...(dice.chance(0.08) ? ['escalate'] : [])];
    },
    steadiness: 4,
    failures: 0.04,
    scored: 1,
  },
  retrieval: {
    plan(dice, difficulty) {
      const steps = ['embed', 'vector_search', 'rerank', 'llm'];
      while (dice.chance(Math.min(0.7, 0.15 * difficulty))) steps.push('vector_search', 'llm');
      return steps;
    },
    steadiness: 6,
    failures: 0.02,
    scored: 0.5,
  },
  browser: {
    plan(dice, difficulty) {
      const actions = 1 + Math.floor(5 * difficulty * dice.skewed(2));
      return [
        'llm',
        'open_url',
        ...Array.from({ length: actions }, () => ['llm', dice.pick(PAGE_ACTIONS)]).flat(),
        'llm',
      ];
    },
    steadiness: 2,
    failures: 0.1,
    scored: 1,
  },
  extractor: { plan: () => ['read_document', 'llm'], steadiness: 3, failures: 0.01, scored: 1 },
};
