export * from './finding.js';
export * from './fingerprint.js';
export * from './limits.js';
export * from './report.js';
export * from './otlp.js';
export * from './time.js';
export * from './trace.js';
