import { Module } from '@nestjs/common';
import { ReplayModule } from '../replay.module.js';
import { SessionCapture } from './session-capture.js';

/** Keeps a sample of model calls. */
@Module({
  imports: [ReplayModule],
  providers: [SessionCapture],
  exports: [SessionCapture],
})
export class SessionCaptureModule {}
