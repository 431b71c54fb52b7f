// Records an agent on a real small model, then replays it as it is and with another system prompt.
// From the root of a built checkout: node examples/replay-local-model/run.mjs
// PYTHON names an interpreter that has the packages in requirements.txt (default: python3).
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import OpenAI from 'openai';
import { eventually, LocalDeployment } from '../../dist/libs/testbed/src/index.js';
import { configure, flush, wrapOpenAI } from '../../dist/sdk/typescript/src/index.js';

const AGENT = 'tutor';
const SYSTEM_PROMPT = 'You are a science tutor. Answer in one short sentence.';
const CHANGED_PROMPT = 'You are a pirate captain. Whatever you are asked, boast about your ship and your treasure.';
const QUESTIONS = [
  'Why is the sky blue?',
  'What do bees collect from flowers?',
  'What is the boiling point of water?',
  'Which planet is the largest?',
  'What does the heart do?',
  'Why do leaves change colour?',
  'What is ice made of?',
  'How do magnets work?',
  'What causes thunder?',
  'What do pandas eat?',
];

async function portOf(models) {
  for await (const line of createInterface(models.stdout)) return Number(line);
  throw new Error('The models did not start. Install examples/replay-local-model/requirements.txt, or set PYTHON.');
}

async function record(app, baseURL) {
  configure({ endpoint: app.url, apiKey: app.adminKey, replaySampleRate: 1 });
  const openai = wrapOpenAI(new OpenAI({ baseURL, apiKey: 'none' }), { agent: AGENT });
  for (const question of QUESTIONS) {
    const messages = [
      { role: 'system', content: SYSTEM_PROMPT },
      { role: 'user', content: question },
    ];
    await openai.chat.completions.create({
      model: 'SmolLM2-135M-Instruct',
      messages,
      max_tokens: 24,
      temperature: 0.2,
    });
  }
  await flush();
  await eventually(async () => {
    const { sessions } = await app.get(`/agents/${AGENT}/sessions`);
    if (sessions.length < QUESTIONS.length) throw new Error(`Only ${sessions.length} sessions were captured.`);
  });
}

async function replay(app, ...options) {
  const { code, stdout, stderr } = await app.cli(['replay', AGENT, '--pairs', '2', ...options]);
  if (code === 1) throw new Error(stdout + stderr);
  console.log(`\n$ ${['agentdrift replay', AGENT, ...options].join(' ')}\n${stdout}(exit code ${code})`);
  return (await app.get(`/agents/${AGENT}/replays`)).replays[0];
}

const models = spawn(process.env.PYTHON ?? 'python3', ['examples/replay-local-model/models.py'], {
  env: { ...process.env, HF_HUB_DISABLE_TELEMETRY: '1', HF_HUB_DISABLE_PROGRESS_BARS: '1' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
let app;
try {
  const host = `127.0.0.1:${await portOf(models)}`;
  const base_url = `http://${host}/v1`;
  app = await LocalDeployment.start({ AGENTDRIFT_ALLOWED_HOSTS: host });
  await app.api('PATCH', `/agents/${AGENT}/settings`, {
    replay: {
      enabled: true,
      target: { base_url },
      embeddings: { base_url, model: 'all-MiniLM-L6-v2' },
      variants: { pirate: { system_prompt: CHANGED_PROMPT } },
      token_limit: 20_000,
      concurrency: 1,
      timeout_seconds: 300,
    },
  });
  await record(app, base_url);
  const [same, changed] = [await replay(app), await replay(app, '--variant', 'pirate')];
  console.log(
    `\nDistance: ${same.distance.toFixed(3)} in the self-run, ${changed.distance.toFixed(3)} with the other prompt.`,
  );
  if (!(changed.distance > 2 * same.distance)) throw new Error('The changed prompt is not clearly further away.');
} finally {
  models.kill();
  await app?.dispose();
}
