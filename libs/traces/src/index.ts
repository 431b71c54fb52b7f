export { answerText } from './answer.js';
export { FAST_BROTLI } from './compression.js';
export { claimedRunId, decodeTrace } from './decode.js';
export { fingerprintTrace } from './fingerprint.js';
export { storableName } from './identifier.js';
export { priceCall } from './prices.js';
export { TraceError } from './trace-error.js';
export { jsonProblem, type JsonRecord, listedTraces } from './json-records.js';
export { readRecords } from './read-records.js';
