import type { Fingerprint } from '@agentdrift/contracts';

/** Names that a run's row does not repeat. */
export type RunOwner = Pick<Fingerprint, 'agent' | 'environment'>;

/** The stored form of a fingerprint: its values by position, which halves a row. New fields go at the end. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the stored type is inferred from this list
const pack = (run: Fingerprint) =>
  [
    run.versions,
    run.metadata,
    run.status,
    run.tools,
    run.models,
    run.trajectory,
    run.eval_score,
    run.steps,
    run.llm_calls,
    run.tool_calls,
    run.retries,
    run.errors,
    run.guardrail_blocks,
    run.latency_ms,
    run.input_tokens,
    run.output_tokens,
    run.cost_usd,
    run.response_chars,
    run.refused,
    run.safety_flagged,
    run.schema_valid,
  ] as const;

/** Where SQL finds the fields that runs are filtered by, or that it changes. */
export const POSITION = { versions: 0, metadata: 1, status: 2, tools: 3, eval_score: 6 } as const;

export const packFingerprint = (run: Fingerprint): string => JSON.stringify(pack(run));

export const microseconds = (epochMs: number): number => Math.round(epochMs * 1000);

/** A run as SQL hands it over; see {@link runJsonSql}. */
export type RunJson = [runId: string, startedUs: number, packed: ReturnType<typeof pack>];

export const runJsonSql = (row: string): string =>
  `concat('[', to_json(${row}.run_id), ',', ${row}.started_us, ',', ${row}.fingerprint, ']')`;

export function unpackFingerprint([runId, startedUs, packed]: RunJson, owner: RunOwner): Fingerprint {
  return {
    run_id: runId,
    agent: owner.agent,
    environment: owner.environment,
    started_at: startedUs / 1000,
    status: packed[2],
    eval_score: packed[6],
    steps: packed[7],
    llm_calls: packed[8],
    tool_calls: packed[9],
    retries: packed[10],
    errors: packed[11],
    guardrail_blocks: packed[12],
    latency_ms: packed[13],
    input_tokens: packed[14],
    output_tokens: packed[15],
    cost_usd: packed[16],
    response_chars: packed[17],
    refused: packed[18],
    safety_flagged: packed[19],
    schema_valid: packed[20],
    tools: packed[3],
    models: packed[4],
    trajectory: packed[5],
    versions: packed[0],
    metadata: packed[1],
  };
}

/** Reads runs that SQL has joined with commas. */
export const unpackFingerprints = (joined: string | null, owner: RunOwner): Fingerprint[] =>
  (JSON.parse(`[${joined ?? ''}]`) as RunJson[]).map((run) => unpackFingerprint(run, owner));
