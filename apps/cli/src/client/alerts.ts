import { type Delivery, type DeliveryList, isoTime, type Silence, type SilenceList } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { parseUntil, SINCE_FORMS } from '@agentdrift/traces';
import { CliError } from '../cli-error.js';
import { renderTable } from '../render/table.js';
import { printable } from '../render/terminal.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

export type SilenceOptions = ConnectionOptions & { until: string; environment?: string; comment?: string };
export type DeliveryOptions = ConnectionOptions & Partial<Record<'agent' | 'integration' | 'state' | 'limit', string>>;

export async function listSilences(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<SilenceList>('/silences'), options, ({ silences }) =>
    silences.length === 0
      ? 'No silence is in force.'
      : renderTable(
          ['Id', 'Agent', 'Environment', 'Until', 'By', 'Comment'].map((title) => ({ title })),
          silences.map((one) => [
            one.id,
            one.agent,
            one.environment,
            formatTime(one.ends_at),
            one.created_by,
            one.comment,
          ]),
        ),
  );
}

export async function addSilence(agent: string, options: SilenceOptions): Promise<void> {
  const { until, environment, comment } = options;
  const end = parseUntil(until, Date.now());
  if (Number.isNaN(new Date(end).getTime())) throw new CliError(`--until takes ${SINCE_FORMS}.`);
  const silence = { agent, environment, comment, ends_at: isoTime(end) };
  print(
    await new ApiClient(options).request<Silence>('POST', '/silences', silence),
    options,
    ({ id, ends_at }) => `Silenced until ${formatTime(ends_at)}. To end it sooner: agentdrift silences end ${id}`,
  );
}

export async function endSilence(id: string, options: ConnectionOptions): Promise<void> {
  await new ApiClient(options).request('DELETE', `/silences/${encodeURIComponent(id)}`);
  print({ ended: id }, options, () => 'Ended. What it held back and is still open is sent now.');
}

export async function listDeliveries(options: DeliveryOptions): Promise<void> {
  const { agent, integration, state, limit } = options;
  const log = await new ApiClient(options).get<DeliveryList>('/deliveries', { agent, integration, state, limit });
  print(log, options, ({ deliveries }) =>
    deliveries.length === 0
      ? 'No deliveries.'
      : renderTable(
          ['Id', 'Time', 'Integration', 'State', 'Notice'].map((title) => ({ title })),
          deliveries.map((one) => [
            one.id,
            formatTime(one.created_at),
            one.integration ?? '',
            one.state,
            [one.notice.title, one.detail].filter(Boolean).join('. '),
          ]),
        ),
  );
}

export async function redeliver(id: string, options: ConnectionOptions): Promise<void> {
  const queued = await new ApiClient(options).request<Delivery>(
    'POST',
    `/deliveries/${encodeURIComponent(id)}/redeliver`,
  );
  print(queued, options, ({ integration }) => printable(`Queued for ${integration}.`));
}
