import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { BatchIntake } from './batch-intake.js';
import { Fingerprinter } from './fingerprinter.js';
import { IntakeUpkeep } from './intake-upkeep.js';
import { IntakeModule } from './intake.module.js';
import { RunAssembler } from './otlp/run-assembler.js';

/** Turns admitted traces and spans into stored bodies and fingerprints. */
@Module({
  imports: [IntakeModule, PrivacyModule, RunsModule],
  providers: [BatchIntake, Fingerprinter, RunAssembler, IntakeUpkeep],
  exports: [BatchIntake, Fingerprinter],
})
export class FingerprintingModule {}
