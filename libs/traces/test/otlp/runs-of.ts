import { assembleTrace, decodeOtlpJson, decodeTrace, fingerprintTrace, mapSpans, TraceError } from '../../src/index.js';
import { exportOf } from './exports.js';

/** Takes spans all the way to checked traces and their fingerprints. */
export function runsOf(spans, resource?) {
  const { state, runs } = assembleTrace(mapSpans(decodeOtlpJson(exportOf(spans, resource))).spans);
  const traces = runs.map(decodeTrace).map((trace) => {
    if (trace instanceof TraceError) throw trace;
    return trace;
  });
  return { state, traces, fingerprints: traces.map((trace) => fingerprintTrace(trace, Date.UTC(2030, 0))) };
}
