import { type Fingerprint, STATUSES } from '@agentdrift/contracts';
import { idsOf } from '@agentdrift/traces';

/** Names that a run's row does not repeat. */
export type RunOwner = Pick<Fingerprint, 'agent' | 'environment'>;

/** Stands for `llm` in a trajectory, and for the version field `model` as a run's only model. */
const USUAL = 0;

const packFlag = (value: boolean | null): number | null => (value === null ? null : Number(value));
const unpackFlag = (value: number | null): boolean | null => (value == null ? null : value === 1);

/** Each tool's name and count, in one flat list. */
function packTools(tools: Fingerprint['tools']): (string | number)[] {
  const flat = [];
  for (const [name, calls] of tools) flat.push(name, calls);
  return flat;
}

function unpackTools(flat: readonly (string | number)[]): Fingerprint['tools'] {
  const tools: Fingerprint['tools'] = [];
  for (let at = 0; at < flat.length; at += 2) tools.push([flat[at] as string, flat[at + 1] as number]);
  return tools;
}

/** A tool is its number among the run's tools, from 1. */
const packStep = (step: string, { tools }: Fingerprint): string | number =>
  step === 'llm' ? USUAL : tools.findIndex(([name]) => name === step) + 1 || step;

/** The stored form of a fingerprint: its values by position, in a third of the bytes. New fields go at the end. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the stored type is inferred from this list
const pack = (run: Fingerprint) =>
  [
    run.versions,
    run.metadata,
    run.status && STATUSES.indexOf(run.status),
    packTools(run.tools),
    run.models.length === 1 && run.models[0] === run.versions.model ? USUAL : run.models,
    run.trajectory.map((step) => packStep(step, run)),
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
    packFlag(run.refused),
    packFlag(run.safety_flagged),
    packFlag(run.schema_valid),
    run.conversation_id,
    run.user_id,
  ] as const;

/** Where SQL finds the fields that it filters by or reads alone. */
export const POSITION = {
  versions: 0,
  metadata: 1,
  status: 2,
  tools: 3,
  eval_score: 6,
  latency_ms: 13,
  conversation_id: 21,
  user_id: 22,
} as const;

/** From here on, values are often unknown, and those at the end are left out. */
const ANSWER_SIGNALS_AT = 17;

export function packFingerprint(run: Fingerprint): string {
  const values: unknown[] = pack(run).slice();
  while (values.length > ANSWER_SIGNALS_AT && values.at(-1) == null) values.pop();
  return JSON.stringify(values);
}

export const microseconds = (epochMs: number): number => Math.round(epochMs * 1000);

/** A run as SQL hands it over; see {@link runJsonSql}. */
export type RunJson = [runId: string, startedUs: number, packed: ReturnType<typeof pack>];

export const runJsonSql = (row: string): string =>
  `concat('[', to_json(${row}.run_id), ',', ${row}.started_us, ',', ${row}.fingerprint, ']')`;

export function unpackFingerprint([runId, startedUs, packed]: RunJson, owner: RunOwner): Fingerprint {
  const tools = unpackTools(packed[3]);
  // Rows and messages from before runs had these fields hold the ids only in their metadata.
  const { conversation_id, user_id } = idsOf({ conversation_id: packed[21], user_id: packed[22], metadata: packed[1] });
  return {
    run_id: runId,
    agent: owner.agent,
    environment: owner.environment,
    conversation_id,
    user_id,
    started_at: startedUs / 1000,
    status: packed[2] === null ? null : STATUSES[packed[2]]!,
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
    response_chars: packed[17] ?? null,
    refused: unpackFlag(packed[18]),
    safety_flagged: unpackFlag(packed[19]),
    schema_valid: unpackFlag(packed[20]),
    tools,
    models: packed[4] === USUAL ? [packed[0].model!] : packed[4],
    trajectory: packed[5].map((step) =>
      typeof step === 'string' ? step : step === USUAL ? 'llm' : tools[step - 1]![0],
    ),
    versions: packed[0],
    metadata: packed[1],
  };
}

/** Reads runs that SQL has joined with commas. */
export const unpackFingerprints = (joined: string | null, owner: RunOwner): Fingerprint[] =>
  (JSON.parse(`[${joined ?? ''}]`) as RunJson[]).map((run) => unpackFingerprint(run, owner));
