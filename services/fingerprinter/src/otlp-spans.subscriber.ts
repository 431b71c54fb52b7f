import { type MappedSpan, OTLP_SPANS } from '@agentdrift/contracts';
import { DeadLetters, RunAssembler, TraceAdmission } from '@agentdrift/intake';
import { type Batch, itemsByProject, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

@Controller()
export class OtlpSpansSubscriber {
  constructor(
    private readonly assembler: RunAssembler,
    private readonly admission: TraceAdmission,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Subscribe(OTLP_SPANS)
  async handle({ parcels, foreign }: Batch<MappedSpan>): Promise<void> {
    for (const message of foreign) {
      await this.deadLetters.keep(null, message, message.problem ?? 'producers must write to traces.raw');
    }
    for (const parcel of parcels) {
      for (const span of parcel.items) span.received_at ??= parcel.sentAt;
      parcel.items = await this.admission.unerasedSpans(parcel.projectId, parcel.items.splice(0), parcel.sentAt);
    }
    for (const [projectId, spans] of itemsByProject(parcels)) await this.assembler.add(projectId, spans);
  }
}
