import { RAW_TRACES, type Trace } from '@agentdrift/contracts';
import {
  asReceived,
  DeadLetters,
  Fingerprinter,
  type Produced,
  ProducedMessages,
  SpanIntake,
} from '@agentdrift/intake';
import { type Batch, type ForeignMessage, itemsByProject, type Parcel, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

@Controller()
export class RawTracesSubscriber {
  constructor(
    private readonly produced: ProducedMessages,
    private readonly deadLetters: DeadLetters,
    private readonly spans: SpanIntake,
    private readonly fingerprinter: Fingerprinter,
  ) {}

  @Subscribe(RAW_TRACES)
  async handle(batch: Batch<Trace>): Promise<void> {
    const parcels = [...batch.parcels, ...(await this.readProduced(batch.foreign))];
    const received = parcels.map(({ projectId, items, sentAt }) => ({
      projectId,
      items: asReceived(items.splice(0), () => sentAt),
    }));
    for (const [projectId, traces] of itemsByProject(received)) await this.fingerprinter.process(projectId, traces);
  }

  /** Gives the traces that producers wrote. Their OTLP spans go on to be assembled, and the rest are dead letters. */
  private async readProduced(messages: readonly ForeignMessage[]): Promise<Parcel<Trace>[]> {
    const parcels: Parcel<Trace>[] = [];
    const exported: { projectId: number; items: Produced[] }[] = [];
    for (const message of messages) {
      const produced = await this.produced.read(message);
      const { projectId, traces, spans, problem } = produced;
      if (problem !== undefined) await this.deadLetters.keep(projectId, message, problem);
      if (projectId === null) continue;
      if (traces.length > 0) parcels.push({ projectId, sentAt: message.sentAt, items: traces });
      for (const span of spans) span.received_at = message.sentAt;
      if (spans.length > 0) exported.push({ projectId, items: [produced] });
    }
    for (const [projectId, own] of itemsByProject(exported)) {
      await this.spans.accept(projectId, {
        spans: own.flatMap(({ spans }) => spans),
        scores: own.flatMap(({ scores }) => scores),
      });
    }
    return parcels;
  }
}
