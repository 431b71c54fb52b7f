export * from './finding.js';
export * from './fingerprint.js';
export * from './gate.js';
export * from './limits.js';
export * from './otlp.js';
export * from './report.js';
export * from './time.js';
export * from './trace.js';
