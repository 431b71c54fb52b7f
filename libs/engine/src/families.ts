import type { Category, Fingerprint } from '@agentdrift/contracts';
import { readPath } from './summary/path.js';

/** A set of yes-or-no traits whose names come from the runs, such as "uses the tool X" for every tool X. */
export interface Family {
  /** The `signal` of its findings, whose `subject` is the trait's name. */
  name: 'tool_use' | 'transition' | 'model';
  category: Category;
  /** Stands before a trait's name, as in "Runs that use search". */
  label: string;
  /** The least rise or fall that matters in a trait's share of runs, as a difference. */
  leastChange: (share: number, direction: number) => number;
  /**
   * Whether a name that the baseline lacks is worth reporting in itself. New transitions appear by chance all the time.
   */
  newIsNotable: boolean;
  /** Whether the watch learns from this family's traits how much all traits wander. */
  showsWander?: boolean;
  /** Whether the run recorded the family at all. */
  isRecorded: (run: Fingerprint) => boolean;
  /** The run's traits, each once. */
  read: (run: Fingerprint) => readonly string[];
}

const MIN_STEP_CHANGE = { points: 0.02, relative: 0.2, newTool: 0.005 };
/**
 * A model matters when it appears in a tenth of the runs, or disappears. It still counts as new, or gone, if the other
 * side has a tenth as much of it.
 */
const MODEL = { leastNewShare: 0.1, stragglers: 0.1 };

const leastStepChange = (share: number): number => Math.max(MIN_STEP_CHANGE.points, MIN_STEP_CHANGE.relative * share);
const hasSteps = ({ steps }: Fingerprint): boolean => steps !== null;

export const FAMILIES: readonly Family[] = [
  {
    name: 'tool_use',
    category: 'tool',
    label: 'Runs that use',
    leastChange: (share) => (share === 0 ? MIN_STEP_CHANGE.newTool : leastStepChange(share)),
    newIsNotable: true,
    showsWander: true,
    isRecorded: hasSteps,
    read: ({ tools }) => tools.map(([name]) => name),
  },
  {
    name: 'transition',
    category: 'trajectory',
    label: 'Runs that take',
    leastChange: leastStepChange,
    newIsNotable: false,
    isRecorded: hasSteps,
    read: (run) => readPath(run, 0).transitions.map(({ name }) => name),
  },
  {
    name: 'model',
    category: 'model',
    label: 'Runs on',
    leastChange: (share, direction) =>
      direction > 0 ? Math.max(MODEL.leastNewShare, share / MODEL.stragglers) - share : (1 - MODEL.stragglers) * share,
    newIsNotable: true,
    isRecorded: ({ models }) => models.length > 0,
    read: ({ models }) => models,
  },
];
