export * from './signals.js';
export { compare } from './comparison/compare.js';
export { findChanges, LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from './comparison/findings.js';
export { scoreFindings, worstFirst } from './comparison/score.js';
export { formatChange, formatNumber, formatValue } from './comparison/wording.js';
export * from './summary/summary.js';
