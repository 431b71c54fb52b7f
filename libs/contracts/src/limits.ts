const MIB = 1024 * 1024;

/** What one request, trace or project may hold. `docs/traces.md` says what happens past each. */
export const LIMITS = {
  bodyBytes: 32 * MIB,
  tracesPerRequest: 10_000,
  spansPerTrace: 10_000,
  nestingDepth: 64,
  identifierChars: 256,
  toolsPerTrace: 1000,
  versionFieldsPerTrace: 32,
  textChars: 32_000,
  requestChars: 256_000,
  compressedTraceBytes: 700_000,
  otlpTraceChars: 50_000_000,
  trajectorySteps: 500,
  stepNamesPerRun: 100,
  stepNameCharsPerRun: 4000,
  modelsPerRun: 20,
  indexedMetadataKeys: 16,
  indexedMetadataChars: 100,
  agentsPerProject: 50_000,
  environmentsPerAgent: 50,
  archivedEnvironmentsPerAgent: 5000,
  valuesPerFieldPerDay: 100,
} as const;

/**
 * Once a version field has too many values, or an agent too many environments, further ones are counted under this
 * name.
 */
export const OTHER = 'other';

/** Like `OTHER`, for quiet environments, which have a limit of their own. It is treated as quiet too. */
export const OTHER_QUIET = 'other-quiet';

/** Replaces the id or the metadata value of a run that has been erased. */
export const ERASED = '[erased]';
