export const MINUTE = 60_000;

export const episode = (ordinal, fields = {}) => ({
  id: `episode-${ordinal}`,
  ordinal,
  past: false,
  intended: false,
  improvement_only: false,
  severity: 'high',
  resolution: null,
  findings: [{ summary: 'Latency doubled.' }],
  explanation: { summary: 'It became slower.' },
  ...fields,
});

export const ended = (ordinal, reason) => episode(ordinal, { resolution: { reason } });

export const verdict = (fields = {}) => ({
  project: 'default',
  agent: 'support',
  environment: 'production',
  at: new Date(0).toISOString(),
  status: fields.episode ? 'drift' : 'stable',
  silent_since: null,
  missing: [],
  dimensions: [],
  episode: null,
  ended: [],
  ...fields,
});
