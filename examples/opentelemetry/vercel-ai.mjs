// An agent on the Vercel AI SDK, whose own telemetry is sent as OTLP protobuf.
import { createOpenAI } from '@ai-sdk/openai';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();

const openai = createOpenAI({ baseURL: process.env.OPENAI_BASE_URL ?? 'http://127.0.0.1:8901/v1', apiKey: 'stand-in' });

const { text } = await generateText({
  model: openai.chat('gpt-4o-mini'),
  prompt: 'Where is order 7?',
  tools: { look_up_order: tool({ inputSchema: z.object({ id: z.string() }), execute: async () => 'shipped' }) },
  stopWhen: stepCountIs(5),
  experimental_telemetry: { isEnabled: true, functionId: 'vercel-helper', metadata: { prompt_version: '18' } },
});
console.log(text);
await provider.shutdown();
