export * from './look.js';
export { LATENESS_RUNS, type Look, type LookSettings, type WatchState } from './watch.js';
export { forgetRuns, mentionedRuns } from './forget.js';
