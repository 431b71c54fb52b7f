// Spans written by hand in OpenTelemetry's GenAI conventions, and sent as OTLP JSON.
import { trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import OpenAI from 'openai';

const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ 'service.name': 'shop', 'service.version': '1.4.0' }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ compression: 'gzip' }))],
});
provider.register();

const traced = (name, attributes, work) =>
  trace.getTracer('shop').startActiveSpan(name, { attributes }, (span) => work(span).finally(() => span.end()));

const openai = new OpenAI({ baseURL: process.env.OPENAI_BASE_URL ?? 'http://127.0.0.1:8901/v1', apiKey: 'stand-in' });
const model = 'gpt-4o-mini';

const chat = (messages) =>
  traced(`chat ${model}`, { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': model }, async (span) => {
    const { choices, usage } = await openai.chat.completions.create({ model, messages });
    span.setAttributes({
      'gen_ai.usage.input_tokens': usage.prompt_tokens,
      'gen_ai.usage.output_tokens': usage.completion_tokens,
      'gen_ai.response.finish_reasons': [choices[0].finish_reason],
      'gen_ai.input.messages': JSON.stringify(messages),
      'gen_ai.output.messages': JSON.stringify([choices[0].message]),
    });
    return choices[0].message.content;
  });

await traced(
  'invoke_agent',
  { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'order-helper' },
  async () => {
    await chat([{ role: 'user', content: 'Which order is meant? "Where is order 7?"' }]);
    const lookUp = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'look_up_order' };
    const status = await traced('execute_tool', lookUp, async () => 'shipped');
    console.log(await chat([{ role: 'user', content: `Tell the customer about order 7: ${status}` }]));
  },
);
await provider.shutdown();
