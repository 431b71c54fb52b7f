import { RAW_TRACES, type Trace } from '@agentdrift/contracts';
import { type Batch, itemsByProject, Subscribe } from '@agentdrift/runtime';
import { Controller } from '@nestjs/common';
import { asReceived, Fingerprinter } from './fingerprinter.js';
import { ProducedTraces } from './produced-traces.js';

@Controller()
export class RawTracesSubscriber {
  constructor(
    private readonly produced: ProducedTraces,
    private readonly fingerprinter: Fingerprinter,
  ) {}

  @Subscribe(RAW_TRACES)
  async handle(batch: Batch<Trace>): Promise<void> {
    const parcels = [...batch.parcels];
    for (const message of batch.foreign) parcels.push(await this.produced.read(message));
    const received = parcels.map(({ projectId, items, sentAt }) => ({ projectId, items: asReceived(items, sentAt) }));
    for (const [projectId, traces] of itemsByProject(received)) await this.fingerprinter.process(projectId, traces);
  }
}
