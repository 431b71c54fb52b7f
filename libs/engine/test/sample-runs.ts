import type { Fingerprint } from '@agentdrift/contracts';

export const START = Date.UTC(2026, 8, 16, 9);

export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** A run that takes these steps, with nothing else recorded. */
export function runOf(trajectory: string[], fields: Partial<Fingerprint> = {}): Fingerprint {
  const calls = trajectory.filter((step) => step !== 'llm');
  return {
    run_id: 'r',
    agent: 'research',
    environment: 'production',
    conversation_id: null,
    user_id: null,
    started_at: START,
    status: 'success',
    eval_score: null,
    steps: trajectory.length,
    llm_calls: trajectory.length - calls.length,
    tool_calls: calls.length,
    retries: 0,
    errors: 0,
    guardrail_blocks: 0,
    latency_ms: null,
    input_tokens: null,
    output_tokens: null,
    cost_usd: null,
    response_chars: null,
    refused: null,
    safety_flagged: null,
    schema_valid: null,
    tools: [...new Set(calls)].map((name) => [name, calls.filter((call) => call === name).length]),
    models: [],
    trajectory,
    versions: {},
    metadata: {},
    ...fields,
  };
}

export interface Habits extends Partial<Fingerprint> {
  extraSearches?: number;
  slowdown?: number;
  failures?: number;
  lastTool?: string;
}

/** A research agent with skewed latency and cost. Each call gives the next runs, a minute apart. */
export function researchAgent(seed: number) {
  const random = seeded(seed);
  const skewed = (spread: number) =>
    Math.exp(spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  let made = 0;
  function next({ extraSearches = 0, slowdown = 1, failures = 0.05, lastTool, ...fields }: Habits) {
    const trajectory = ['llm'];
    for (let searches = 1 + extraSearches + Math.floor(random() * 2); searches > 0; searches--)
      trajectory.push('search', 'llm');
    if (random() < 0.4) trajectory.push('fetch', 'llm');
    if (lastTool) trajectory.push(lastTool);
    const failed = random() < failures;
    const tokens = Math.round(trajectory.length * 400 * skewed(0.3));
    return runOf(trajectory, {
      run_id: `r${made}`,
      started_at: START + 60_000 * made++,
      status: failed ? 'error' : 'success',
      errors: Number(failed),
      eval_score: 0.7 + 0.3 * random(),
      latency_ms: 500 * trajectory.length * slowdown * skewed(0.4),
      input_tokens: tokens,
      output_tokens: Math.round(200 * skewed(0.5)),
      cost_usd: tokens * 3e-6,
      refused: false,
      models: ['small'],
      versions: { prompt_version: '17' },
      ...fields,
    });
  }
  return (count: number, habits: Habits | ((chance: number) => Habits) = {}) =>
    Array.from({ length: count }, () => next(typeof habits === 'function' ? habits(random()) : habits));
}
