export * from './look.js';
export type { LookSettings } from './detector.js';
export { LATENESS_RUNS, type Look, type WatchState } from './watch.js';
export { forgetRuns, type Mention, mentionedRuns } from './forget.js';
export { type StoredWatch, upgradeWatch } from './upgrade.js';
