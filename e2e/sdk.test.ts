import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { runResearchAgent } from '@agentdrift/research-agent';
import { configure, kafkaExporter, run, shutdown, tool } from '@agentdrift/sdk';
import { eventually } from '@agentdrift/testbed';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { deploy, describeWithServers, infrastructure, mode } from './support/deploy.js';
import { agentPath, untilJudged } from './support/traces.js';

describeWithServers('the SDKs', () => {
  let app;
  beforeAll(async () => {
    app = await deploy();
  });

  it.each([
    ['support-agent', process.execPath, 'dist/examples/sdk-typescript/src/main.js'],
    ['support-agent-python', process.env.PYTHON ?? 'python3', 'examples/sdk-python/main.py'],
  ])('delivers the runs of the example %s', async (agent, command, program) => {
    const connection = { AGENTDRIFT_ENDPOINT: app.url, AGENTDRIFT_API_KEY: app.adminKey };
    await promisify(execFile)(command, [program], {
      env: { ...process.env, ...connection, PYTHONPATH: 'sdk/python/src' },
    });
    await untilJudged(app, agent, 2);
    const { runs } = await app.get(`${agentPath(agent)}/runs`);
    const stored = await Promise.all(runs.map(({ run_id }) => app.get(`/runs/${run_id}`)));
    const fingerprints = stored.map(({ fingerprint }) => fingerprint);
    expect(fingerprints.sort((a, b) => b.guardrail_blocks - a.guardrail_blocks)).toMatchObject([
      { trajectory: ['find_order', 'blocked:refund', 'llm'], guardrail_blocks: 1, errors: 0, input_tokens: 310 },
      { trajectory: ['find_order', 'refund', 'llm'], guardrail_blocks: 0, errors: 0, input_tokens: 310 },
    ]);
  });

  it("counts the research agent's runs once, however often it is run", async () => {
    const connection = { endpoint: app.url, apiKey: app.adminKey };
    await runResearchAgent(connection);
    await runResearchAgent(connection);
    expect(await untilJudged(app, 'research-agent', 260)).toMatchObject({ status: 'drift' });
  });

  if (mode !== 'cluster') return;

  it("delivers straight to Kafka, within the broker's size limit", async () => {
    const kafka = new Kafka({ brokers: infrastructure().kafka.split(','), logLevel: logLevel.NOTHING });
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    configure({
      clock: undefined,
      exporter: kafkaExporter({ producer, topic: app.topic('traces.raw'), project: 'default' }),
    });
    const read = tool('read', () => 'x'.repeat(2000));
    for (const [index, calls] of [300, 300, 300, 1000].entries()) {
      run({ agent: 'kafka-agent', runId: `kafka-${index}` }, () => Array.from({ length: calls }, () => read()).length);
    }
    expect(await shutdown(60_000)).toBe(true);
    await untilJudged(app, 'kafka-agent', 4);
    const largest = await eventually(() => app.get('/runs/kafka-3'));
    expect(largest).toMatchObject({ metadata: { text_dropped: true }, fingerprint: { tool_calls: 1000 } });
  });
});
