export { coincidences, type Footprint, footprintOf } from './coincidences.js';
export type { WatchedEpisode } from './describe.js';
