import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { Fingerprinter } from './fingerprinter.js';
import { IntakeUpkeep } from './intake-upkeep.js';
import { IntakeModule } from './intake.module.js';
import { RunAssembler } from './otlp/run-assembler.js';

/** Turns admitted traces and spans into stored bodies and fingerprints. */
@Module({
  imports: [IntakeModule, PrivacyModule, RunsModule],
  providers: [Fingerprinter, RunAssembler, IntakeUpkeep],
  exports: [Fingerprinter, RunAssembler],
})
export class FingerprintingModule {}
