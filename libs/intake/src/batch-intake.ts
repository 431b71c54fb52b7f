import type { MappedSpan, Trace } from '@agentdrift/contracts';
import { type Batch, type ForeignMessage, itemsByProject, type Parcel } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeadLetters } from './dead-letters/dead-letters.js';
import { asReceived, Fingerprinter } from './fingerprinter.js';
import { RunAssembler } from './otlp/run-assembler.js';
import { SpanIntake } from './otlp/span-intake.js';
import { type Produced, ProducedMessages } from './produced-messages.js';
import { TraceAdmission } from './trace-admission.js';

/** Takes the batches of `traces.raw` and `traces.otlp` as far as stored bodies and published fingerprints. */
@Injectable()
export class BatchIntake {
  constructor(
    private readonly produced: ProducedMessages,
    private readonly deadLetters: DeadLetters,
    private readonly admission: TraceAdmission,
    private readonly spans: SpanIntake,
    private readonly assembler: RunAssembler,
    private readonly fingerprinter: Fingerprinter,
  ) {}

  async processTraces({ parcels, foreign }: Batch<Trace>): Promise<void> {
    const received = [...parcels, ...(await this.readProduced(foreign))].map(({ projectId, items, sentAt }) => ({
      projectId,
      items: asReceived(items, () => sentAt),
    }));
    for (const [projectId, traces] of itemsByProject(received)) await this.fingerprinter.process(projectId, traces);
  }

  async processSpans({ parcels, foreign }: Batch<MappedSpan>): Promise<void> {
    for (const message of foreign) {
      await this.deadLetters.keep(null, message, message.problem ?? 'producers must write to traces.raw');
    }
    const unerased: { projectId: number; items: MappedSpan[] }[] = [];
    for (const { projectId, items, sentAt } of parcels) {
      const spans = items.map((span) => ({ ...span, received_at: span.received_at ?? sentAt }));
      unerased.push({ projectId, items: await this.admission.unerasedSpans(projectId, spans, sentAt) });
    }
    for (const [projectId, spans] of itemsByProject(unerased)) await this.assembler.add(projectId, spans);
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
