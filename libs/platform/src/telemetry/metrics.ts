import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** What this process did. Each is counted once for a request or a batch, never for a run. */
export const processMetrics = new Registry();

const counter = <Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> =>
  new Counter({ name: `agentdrift_${name}_total`, help, labelNames, registers: [processMetrics] });

export const gauge = <Label extends string>(
  registry: Registry,
  name: string,
  help: string,
  ...labelNames: Label[]
): Gauge<Label> => new Gauge({ name: `agentdrift_${name}`, help, labelNames, registers: [registry] });

export const METRICS = {
  published: counter('published_items', 'Items made durable on a topic', 'topic'),
  consumed: counter('consumed_items', 'Items that a subscriber has finished with', 'topic'),
  refusedTraces: counter('refused_traces', 'Traces refused for their content'),
  reusedIds: counter('reused_run_ids', 'Runs dropped because a different run has their id'),
  deadLetters: counter('dead_letters', 'Messages kept as dead letters'),
  deliveries: counter('delivery_attempts', 'Attempts to send a notice', 'type', 'outcome'),
  failures: counter('failures', 'Batches, loop steps and jobs that failed, to be tried again', 'work'),
  requests: counter('http_requests', 'Answers on the public port', 'method', 'route', 'status'),
  requestSeconds: new Histogram({
    name: 'agentdrift_http_request_seconds',
    help: 'Time to answer',
    labelNames: ['method', 'route'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10],
    registers: [processMetrics],
  }),
  taskDoneAt: gauge(processMetrics, 'task_done_timestamp_seconds', 'When a periodic task last finished here', 'task'),
  taskPeriod: gauge(processMetrics, 'task_period_seconds', 'How often a periodic task is due', 'task'),
  ready: gauge(processMetrics, 'ready', 'Whether this process can do its work', 'service'),
};
