import { type Instrumentation, MODEL } from './workload.js';

async function agentDrift(endpoint: string, apiKey?: string): Promise<Instrumentation> {
  const { configure, flush, llm, observe, recordUsage, tool } = await import('@agentdrift/sdk');
  configure({ endpoint, apiKey, enabled: true });
  return {
    step: (kind, name, fn) =>
      kind === 'run' ? observe(name, fn) : kind === 'llm' ? llm({ name, model: MODEL }, fn) : tool(name, fn),
    usage: (inputTokens, outputTokens) => recordUsage({ inputTokens, outputTokens }),
    flush,
  };
}

/** Records the same facts, through a batch processor with its default settings. */
async function openTelemetry(endpoint: string, encoding: 'json' | 'protobuf'): Promise<Instrumentation> {
  const { trace } = await import('@opentelemetry/api');
  const { BatchSpanProcessor, NodeTracerProvider } = await import('@opentelemetry/sdk-trace-node');
  const { OTLPTraceExporter } = await (encoding === 'json'
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  const exporter = new OTLPTraceExporter({ url: `${endpoint}/v1/traces` });
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  provider.register();
  const tracer = trace.getTracer('bench');
  const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return {
    step: (kind, name, fn) => (input) =>
      tracer.startActiveSpan(name, (span) => {
        span.setAttribute('kind', kind).setAttribute('input', asText(input));
        if (kind === 'llm') span.setAttribute('model', MODEL);
        return fn(input).then((output) => {
          span.setAttribute('output', asText(output)).end();
          return output;
        });
      }),
    usage: (input, output) =>
      trace.getActiveSpan()!.setAttribute('input_tokens', input).setAttribute('output_tokens', output),
    flush: async () => {
      await provider.forceFlush();
      await exporter.forceFlush();
    },
  };
}

export const BASELINE = 'No instrumentation';
export const OURS = 'Agent Drift';

export const CONTENDERS: Record<string, (endpoint: string, apiKey?: string) => Promise<Instrumentation>> = {
  [BASELINE]: async () => ({ step: (_kind, _name, fn) => fn, usage: () => {}, flush: async () => {} }),
  [OURS]: agentDrift,
  'OpenTelemetry, JSON': (endpoint) => openTelemetry(endpoint, 'json'),
  'OpenTelemetry, protobuf': (endpoint) => openTelemetry(endpoint, 'protobuf'),
};
