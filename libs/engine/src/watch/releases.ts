import { own } from '../summary/usage.js';
import type { Row } from './series.js';
import { hasInferredModel } from './sampler.js';

const MAX_FIELDS = 32;
const MAX_VALUES_PER_FIELD = 30;
const MAX_RELEASES = 4;
/** A release is tested on its own for this many of its runs. By then it is part of the ordinary history. */
const TESTED_RUNS = 800;
/** An agent may route some runs to another model with no release. By this many runs, its usual models have been seen. */
const ROUTING_SEEN_RUNS = 500;
const MIN_MODEL_CANARY_SHARE = 0.015;

/** A release with less of the traffic than this is a canary, and is held against the runs beside it. */
export const CANARY_SHARE = 0.8;

export interface Label {
  field: string;
  value: string;
}

/** A version value, from its first run on. */
export interface Release extends Label {
  place: number;
  /** Runs that have had the value. */
  runs: number;
  /** Runs between the release before it and this one. */
  gap: number;
}

export interface ReleasesState {
  /** Each field's values, the longest unused first. */
  seen: [field: string, values: string[]][];
  latest: Release[];
  lastPlace: number;
}

export const hasLabel = ({ run }: Row, { field, value }: Label): boolean => own(run.versions, field) === value;

const isRareRoute = ({ field, runs, place }: Release, row: Row): boolean =>
  field === 'model' && hasInferredModel(row.run) && runs - 1 < MIN_MODEL_CANARY_SHARE * (row.place - place) - 2;

/** The version values that came into use lately. */
export class Releases {
  latest: Release[];
  private readonly seen: Map<string, string[]>;
  private lastPlace: number;

  constructor(state: ReleasesState = { seen: [], latest: [], lastPlace: 0 }) {
    const { seen, latest, lastPlace } = structuredClone(state);
    this.seen = new Map(seen);
    this.latest = latest;
    this.lastPlace = lastPlace;
  }

  save(): ReleasesState {
    return structuredClone({ seen: [...this.seen], latest: this.latest, lastPlace: this.lastPlace });
  }

  add(row: Row): void {
    const { versions } = row.run;
    const gap = row.place - this.lastPlace;
    for (const field in versions) {
      if (!this.isNew(field, versions[field]!)) continue;
      if (field === 'model' && hasInferredModel(row.run) && row.place < ROUTING_SEEN_RUNS) continue;
      this.latest = [
        ...this.latest.slice(1 - MAX_RELEASES),
        { field, value: versions[field]!, place: row.place, runs: 0, gap },
      ];
      this.lastPlace = row.place;
    }
    for (const release of this.latest) {
      if (hasLabel(row, release) && (++release.runs > TESTED_RUNS || isRareRoute(release, row)))
        this.latest = this.latest.filter((old) => old !== release);
    }
  }

  /** Stops testing the releases that came before a place, once their change has been dealt with. */
  settle(place: number): void {
    this.latest = this.latest.filter((release) => release.place > place);
  }

  private isNew(field: string, value: string): boolean {
    if (!this.seen.has(field) && this.seen.size < MAX_FIELDS) this.seen.set(field, []);
    const values = this.seen.get(field);
    if (!values || values.at(-1) === value) return false;
    const index = values.indexOf(value);
    if (index >= 0 || values.length === MAX_VALUES_PER_FIELD) values.splice(Math.max(0, index), 1);
    values.push(value);
    return index < 0;
  }
}
