// Attaches an evaluation to a run, which need not have arrived yet: node score.mjs RUN_ID SCORE
const [runId, score] = process.argv.slice(2);
const { AGENTDRIFT_ENDPOINT = 'http://localhost:8000', AGENTDRIFT_API_KEY } = process.env;

const response = await fetch(`${AGENTDRIFT_ENDPOINT}/api/v1/runs/${encodeURIComponent(runId)}/scores`, {
  method: 'POST',
  headers: { authorization: `Bearer ${AGENTDRIFT_API_KEY}`, 'content-type': 'application/json' },
  body: JSON.stringify({ eval_score: Number(score) }),
});
console.log(await response.text());
process.exitCode = response.ok ? 0 : 1;
