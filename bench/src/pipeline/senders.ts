import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ClusterDeployment, Deployment } from '@agentdrift/testbed';
import kafkajs from 'kafkajs';
import { CONTENDERS, OURS } from '../sdk/contenders.js';
import { buildAgent } from '../sdk/workload.js';
import { httpSenders, type Send } from './load.js';
import { otlpBodies } from './otlp-workload.js';
import { offsetsOf, type Shape, wireBodies } from './workload.js';

export type WayIn = 'http' | 'otlp' | 'kafka' | 'typescript' | 'python';

export interface Senders {
  senders: Send[];
  close?: () => Promise<void>;
}

export const JSON_TYPE = { 'content-type': 'application/json' };
const KAFKA_REQUESTS_AT_ONCE = 2;
const AGENT_OF_SDK = 'agent-00000';

export async function connectProducer(app: ClusterDeployment): Promise<kafkajs.Producer> {
  const kafka = new kafkajs.Kafka({ brokers: [app.variables.KAFKA_BROKERS!], logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  return producer;
}

/** One trace in each message. */
async function kafkaSenders(app: ClusterDeployment, shape: Shape): Promise<Senders> {
  const producer = await connectProducer(app);
  const senders = Array.from({ length: KAFKA_REQUESTS_AT_ONCE }, () => wireBodies(shape)).map(
    (nextBody) => async () => {
      const body = nextBody();
      const starts = offsetsOf(body, '{"run_id"');
      const messages = starts.map((from, at) => ({
        value: body.subarray(from, (starts[at + 1] ?? body.length - 1) - 1),
      }));
      await producer.send({ topic: app.topic('traces.raw'), acks: -1, messages });
    },
  );
  return { senders, close: () => producer.disconnect() };
}

async function typescriptSender(endpoint: string, apiKey: string, { batch }: Shape): Promise<Senders> {
  const instrumentation = await CONTENDERS[OURS]!(endpoint, apiKey);
  const agent = buildAgent(instrumentation, AGENT_OF_SDK);
  const send = async (): Promise<void> => {
    for (let run = 0; run < batch; run++) await agent();
    await instrumentation.flush();
  };
  return { senders: [send] };
}

function pythonSender(endpoint: string, apiKey: string, { batch }: Shape): Senders {
  const env = {
    ...process.env,
    PYTHONPATH: 'sdk/python/src',
    AGENTDRIFT_ENDPOINT: endpoint,
    AGENTDRIFT_API_KEY: apiKey,
  };
  const child = spawn('python3', ['-B', 'bench/agent.py', AGENT_OF_SDK], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const send = async (): Promise<void> => {
    child.stdin.write(`${batch}\n`);
    await once(child.stdout, 'data');
  };
  return { senders: [send], close: async () => void child.stdin.end() };
}

/** The SDKs run one agent of their own, which does no work, and take only the batch from the shape. */
export async function sendersFor(app: Deployment, wayIn: WayIn, shape: Shape, clock: () => number): Promise<Senders> {
  if (wayIn === 'kafka') return kafkaSenders(app as ClusterDeployment, shape);
  const { key } = (await app.api<{ key: string }>('POST', '/keys', { name: 'bench', role: 'ingest' })).body;
  // An Ingress sends a cluster's traces straight to ingest.
  const url = app.variables.AGENTDRIFT_INGEST_URL ?? app.url;
  if (wayIn === 'typescript') return typescriptSender(url, key, shape);
  if (wayIn === 'python') return pythonSender(url, key, shape);
  const authorization = `Bearer ${key}`;
  if (wayIn === 'http')
    return {
      senders: httpSenders(`${url}/api/v1/traces`, { authorization, ...JSON_TYPE }, () => wireBodies(shape, clock)),
    };
  const headers = { authorization, 'content-type': 'application/x-protobuf' };
  return { senders: httpSenders(`${url}/v1/traces`, headers, () => otlpBodies(shape)) };
}
