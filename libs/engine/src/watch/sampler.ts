import { type Fingerprint, SECOND_MS } from '@agentdrift/contracts';

export const RUNS_PER_SECOND = 2;
export const BURST_RUNS = 2000;
const MAX_BUCKETS = 8;
const SHARED = '*';

interface Bucket {
  versions: string;
  tokens: number;
  tick: number;
}
export type SamplerState = Bucket[];

/** A model that was read from the run's calls may differ from run to run with no release. */
export const hasInferredModel = ({ versions, models }: Fingerprint): boolean =>
  versions.model === (models.length > 1 ? models.join('+') : models[0]);

function declaredVersions(run: Fingerprint): string {
  let key = '';
  for (const field in run.versions) {
    if (field === 'model' && hasInferredModel(run)) continue;
    key = key === '' ? run.versions[field]! : `${key}\n${run.versions[field]}`;
  }
  return key;
}

/**
 * Bounds the runs that a busy agent has judged, with a token bucket in event time for each set of versions, so that a
 * canary is not drowned. A run that it turns away changes nothing, and no earlier run could let it in: the sample of
 * runs in start order is the same however they arrived.
 */
export class Sampler {
  private buckets: Bucket[];

  constructor(state: SamplerState = []) {
    this.buckets = state.map((bucket) => ({ ...bucket }));
  }

  save(): SamplerState {
    return this.buckets.map((bucket) => ({ ...bucket }));
  }

  admits(run: Fingerprint): boolean {
    const tick = Math.floor((run.started_at * RUNS_PER_SECOND) / SECOND_MS);
    const bucket = this.bucketFor(declaredVersions(run), tick);
    const tokens = Math.min(BURST_RUNS, bucket.tokens + Math.max(0, tick - bucket.tick));
    if (tokens < 1) return false;
    bucket.tokens = tokens - 1;
    bucket.tick = Math.max(tick, bucket.tick);
    return true;
  }

  private bucketFor(versions: string, tick: number): Bucket {
    const known = this.buckets.find((bucket) => bucket.versions === versions);
    if (known) return known;
    this.buckets = this.buckets.filter((bucket) => bucket.tokens + tick - bucket.tick < BURST_RUNS);
    if (this.buckets.length >= MAX_BUCKETS && versions !== SHARED) return this.bucketFor(SHARED, tick);
    this.buckets.push({ versions, tokens: BURST_RUNS, tick });
    return this.buckets.at(-1)!;
  }
}

/** A number from 0 to 1 that looks random, and is always the same for one whole number. */
export function scatter(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
}
