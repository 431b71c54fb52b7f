import type { Fingerprint } from '@agentdrift/contracts';
import { decodeTrace, fingerprintTrace, TraceError } from '@agentdrift/traces';
import type { Alarm, Detector } from './detectors.js';
import { simulate } from './simulate.js';
import type { Trial } from './trials.js';

export interface Outcome {
  trial: Trial;
  /** The trial's set, and whether the detector was given its ids if it has any. */
  traffic: string;
  detector: string;
  alarms: Alarm[];
  /** Each run's conversation or user, also where the ids were removed. A run that has neither is its own unit. */
  units: readonly string[];
}

function fingerprintsOf(trial: Trial): Fingerprint[] {
  return Array.from(simulate(trial), (sent) => {
    const trace = decodeTrace(sent);
    if (trace instanceof TraceError) throw trace;
    return fingerprintTrace(trace, Infinity);
  });
}

const idOf = (run: Fingerprint): string | null => run.conversation_id ?? run.user_id;
const withoutIds = (run: Fingerprint): Fingerprint => ({ ...run, conversation_id: null, user_id: null });

/** What each detector makes of a trial. Runs that have ids are judged twice: with them, and with them removed. */
export function outcomesOf(trial: Trial, detectors: Record<string, Detector>): Outcome[] {
  const runs = fingerprintsOf(trial);
  const units = runs.map((run) => idOf(run) ?? run.run_id);
  const versions = runs.some(idOf)
    ? { [`${trial.set}, with ids`]: runs, [`${trial.set}, ids removed`]: runs.map(withoutIds) }
    : { [trial.set]: runs };
  return Object.entries(versions).flatMap(([traffic, given]) =>
    Object.entries(detectors).map(([detector, detect]) => ({
      trial,
      traffic,
      detector,
      alarms: detect(given, trial.countedFrom),
      units,
    })),
  );
}
