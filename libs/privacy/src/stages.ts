import type { NewErasure } from '@agentdrift/contracts';

/** Where a stage goes on from. Null at its start. */
export type Cursor = number | string | null;

/** Does one batch of a stage, and gives the cursor of the next, or undefined after the last. A crash repeats a batch. */
export type StageBatch<Work> = (work: Work, after: Cursor) => Promise<Cursor | undefined>;

export const nextCursor = <Id>(page: readonly { id: Id }[], pageSize: number): Id | undefined =>
  page.length < pageSize ? undefined : page.at(-1)!.id;

// `notices` follows `mentions`, because the alerter makes new copies of an episode from the detector's.
const CHOSEN_RUNS = [
  'blocks',
  'runs',
  'traces',
  'letters',
  'arrivals',
  'summaries',
  'mentions',
  'notices',
  'targets',
] as const;
const SEARCHED_RUNS = ['search blocks', 'search runs', ...CHOSEN_RUNS] as const;

/** In order. A running erasure stores the name of its stage, so a name must not change. */
export const ERASURE_STAGES = {
  run: ['name', ...CHOSEN_RUNS],
  conversation: SEARCHED_RUNS,
  user: SEARCHED_RUNS,
  metadata: SEARCHED_RUNS,
  agent: ['agents', 'search blocks', 'blocks', 'traces', 'letters', 'targets'],
  project: ['agents', 'project'],
} as const satisfies Record<NewErasure['kind'], readonly string[]>;
export type ErasureStage = (typeof ERASURE_STAGES)[NewErasure['kind']][number];

/** In order, and stored too. Queued runs hold the text that their summaries are filed under, so those wait for them. */
export const TEXT_UPGRADE_STAGES = ['episodes', 'notices', 'runs', 'arrivals', 'summaries'] as const;
export type TextUpgradeStage = (typeof TEXT_UPGRADE_STAGES)[number];
