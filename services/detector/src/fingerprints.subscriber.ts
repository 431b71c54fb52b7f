import { FINGERPRINTS, type PublishedRun } from '@agentdrift/contracts';
import { RunRecorder } from '@agentdrift/monitoring';
import { type Batch, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

@Controller()
export class FingerprintsSubscriber {
  constructor(private readonly recorder: RunRecorder) {}

  @Subscribe(FINGERPRINTS)
  handle(batch: Batch<PublishedRun>): Promise<void> {
    return this.recorder.record(batch);
  }
}
