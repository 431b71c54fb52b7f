import { eventually } from '@agentdrift/testbed';

/** A seeded source of numbers in [0, 1). */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0 || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/**
 * Runs number `from` and up of a support agent, one every `everyMs` from `startMs`. The same number always gives the
 * same run. With `loops`, it searches that many more times in every run; `slowdown` multiplies its latency.
 */
export function supportRuns(agent, from, count, options = {}) {
  const {
    startMs = Date.now() - 1_800_000,
    everyMs = 1000,
    loops = 0,
    slowdown = 1,
    versions = {},
    metadata = {},
  } = options;
  return Array.from({ length: count }, (_, i) => {
    const random = seeded(from + i);
    const begin = startMs + (from + i) * everyMs;
    let clock = begin;
    const span = (type, name, fields) => ({
      type,
      name,
      started_at: new Date(clock).toISOString(),
      ended_at: new Date((clock += Math.round(slowdown * (200 + 200 * random())))).toISOString(),
      ...fields,
    });
    const model = () =>
      span('llm', 'think', {
        model: 'gpt-4o-mini',
        input_tokens: 900 + Math.floor(200 * random()),
        output_tokens: 80 + Math.floor(40 * random()),
        input: 'Where is my parcel?',
        output: 'Your parcel left the depot this morning.',
      });
    const spans = [model()];
    for (let search = (random() < 0.3 ? 2 : 1) + loops; search > 0; search--)
      spans.push(span('tool', 'search'), model());
    return {
      run_id: `${agent}-${from + i}`,
      agent,
      status: 'success',
      started_at: new Date(begin).toISOString(),
      ended_at: new Date(clock).toISOString(),
      versions: { prompt_version: '1', ...versions },
      metadata,
      spans,
    };
  });
}

/** Gives each agent a model and a tool of its own, so that its page is not grouped with another's. */
export const apart = (runs) =>
  runs.map((run) => ({
    ...run,
    spans: run.spans.map((span) => ({ ...span, ...(span.model ? { model: run.agent } : { name: run.agent }) })),
  }));

export const agentPath = (name) => `/agents/${encodeURIComponent(name)}`;

/** Waits until the agent has exactly this many runs, all of them judged, and gives its entry in the list. */
export const untilJudged = (app, name, runs) =>
  eventually(async () => {
    const { agents } = await app.get(`/agents?search=${encodeURIComponent(name)}`);
    const agent = agents.find((candidate) => candidate.name === name);
    expect(agent).toMatchObject({ runs, pending_runs: 0 });
    return agent;
  });
