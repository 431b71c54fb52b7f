import { PrivacyModule } from '@agentdrift/privacy';
import { Module } from '@nestjs/common';
import { IntakeModule } from '../intake.module.js';
import { IntakeData } from './intake-data.js';

/** Erases and expires dead letters and the OTLP traces that are being assembled. */
@Module({
  imports: [IntakeModule, PrivacyModule],
  providers: [IntakeData],
})
export class IntakePrivacyModule {}
