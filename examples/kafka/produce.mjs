// Writes one trace straight to Kafka: node produce.mjs [BROKER] [TOPIC]
import { randomUUID } from 'node:crypto';
import kafkajs from 'kafkajs';

const [broker = 'localhost:9092', topic = 'traces.raw'] = process.argv.slice(2);
const trace = {
  run_id: randomUUID(),
  agent: 'billing-helper',
  status: 'success',
  started_at: new Date(Date.now() - 1200).toISOString(),
  ended_at: new Date().toISOString(),
  spans: [{ type: 'llm', model: 'gpt-4o-mini', input_tokens: 380, output_tokens: 91 }],
};

const producer = new kafkajs.Kafka({ brokers: [broker] }).producer({
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
});
await producer.connect();
await producer.send({
  topic,
  acks: -1,
  compression: kafkajs.CompressionTypes.GZIP,
  messages: [{ headers: { project: 'default' }, value: JSON.stringify(trace) }],
});
await producer.disconnect();
console.log(trace.run_id);
