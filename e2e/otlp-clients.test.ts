import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Daemon, eventually, freePort } from '@agentdrift/testbed';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { itWith, runExample } from './support/examples.js';
import { expectRun } from './support/otlp.js';

const EXAMPLES = 'examples/opentelemetry';
const WITH_INSTALLING_MS = 600_000;

/** A Python with the example's packages, installed on first use. */
async function examplePython() {
  const requirements = `${EXAMPLES}/requirements.txt`;
  const folder = `.cache/python-${hash('sha256', readFileSync(requirements)).slice(0, 12)}`;
  if (!existsSync(`${folder}/ready`)) {
    await runExample(['python3', '-m', 'venv', folder]);
    await runExample([`${folder}/bin/pip`, 'install', '--quiet', '--no-compile', '-r', requirements]);
    writeFileSync(`${folder}/ready`, '');
  }
  return `${folder}/bin/python`;
}

describeWithServers('real OpenTelemetry clients', () => {
  let app;
  let provider;
  beforeAll(async () => {
    const port = await freePort();
    provider = await new Daemon([process.execPath, `${EXAMPLES}/stand-in-provider.mjs`, String(port)], port).start();
    app = await deploy();
  });
  afterAll(() => provider.stop());

  async function expectRunOf(agent, command, versions = {}) {
    await runExample(command, {
      OPENAI_BASE_URL: `http://127.0.0.1:${provider.port}/v1`,
      OTEL_EXPORTER_OTLP_ENDPOINT: app.url,
      OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${app.adminKey}`,
    });
    const runId = await eventually(async () => (await app.get(`/agents/${agent}/runs`)).runs[0].run_id);
    await expectRun(app, runId, {
      status: 'success',
      versions: { model: 'gpt-4o-mini', ...versions },
      fingerprint: {
        llm_calls: 2,
        tools: { look_up_order: 1 },
        input_tokens: 200,
        output_tokens: 40,
        response_chars: 'Order 7 has shipped.'.length,
        refused: false,
      },
    });
  }

  it("works with the JavaScript SDK's JSON exporter", async () => {
    await expectRunOf('order-helper', [process.execPath, `${EXAMPLES}/genai-spans.mjs`], { agent_version: '1.4.0' });
  });

  it('works with the Vercel AI SDK, over protobuf', async () => {
    await expectRunOf('vercel-helper', [process.execPath, `${EXAMPLES}/vercel-ai.mjs`], { prompt_version: '18' });
  });

  // One mode is enough for the slowest client, and the two would install its packages over each other.
  if (mode === 'local') {
    itWith('python3')(
      "works with LangGraph, OpenInference and Python's exporter",
      async () => {
        await expectRunOf('langgraph-helper', [await examplePython(), `${EXAMPLES}/langgraph_agent.py`]);
      },
      WITH_INSTALLING_MS,
    );
  }
});
