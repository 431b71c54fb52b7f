import { type MappedSpan, OTLP_SPANS, RAW_TRACES, type Trace } from '@agentdrift/contracts';
import { BatchIntake } from '@agentdrift/intake';
import { type Batch, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

@Controller()
export class TracesSubscriber {
  constructor(private readonly intake: BatchIntake) {}

  @Subscribe(RAW_TRACES)
  receiveTraces(batch: Batch<Trace>): Promise<void> {
    return this.intake.processTraces(batch);
  }

  @Subscribe(OTLP_SPANS)
  receiveSpans(batch: Batch<MappedSpan>): Promise<void> {
    return this.intake.processSpans(batch);
  }
}
