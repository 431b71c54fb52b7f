import type { DriftReport, VersionList } from '@agentdrift/contracts';
import { createContext, use } from 'react';
import type { Parameters } from '../navigation.js';

export type Version = VersionList['versions'][number];

/** The agent whose page is open, in one of its environments. */
export interface Agent {
  name: string;
  environment: string | undefined;

  report: DriftReport;
  /** Oldest first, and without `environment`. */
  versions: Version[];
  /** From its first run to its latest, in Unix milliseconds. */
  active: { from: number; to: number } | undefined;
  /** For the API's routes under `/agents/{name}`. */
  path: { name: string };
  /** The address of one of its views. */
  href(segments: string[], parameters?: Parameters): string;
}

export const OpenAgent = createContext<Agent | null>(null);

export const useAgent = (): Agent => use(OpenAgent)!;
