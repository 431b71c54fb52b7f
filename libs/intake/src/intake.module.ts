import { AccessModule } from '@agentdrift/access';
import { DeadLetterSink } from '@agentdrift/platform';
import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { DeadLetterRepository } from './dead-letters/dead-letter.repository.js';
import { DeadLetters } from './dead-letters/dead-letters.js';
import { RetryingPublisher } from './dead-letters/retrying-publisher.js';
import { OtlpTraceRepository } from './otlp/otlp-trace.repository.js';
import { SpanIntake } from './otlp/span-intake.js';
import { ProducedMessages } from './produced-messages.js';
import { TraceAdmission } from './trace-admission.js';

/** Admission of traces and spans, and dead letters. */
@Module({
  imports: [AccessModule, PrivacyModule, RunsModule],
  providers: [
    RetryingPublisher,
    DeadLetterRepository,
    DeadLetters,
    OtlpTraceRepository,
    ProducedMessages,
    SpanIntake,
    TraceAdmission,
    { provide: DeadLetterSink, useExisting: DeadLetters },
  ],
  exports: [
    RetryingPublisher,
    DeadLetterRepository,
    DeadLetters,
    OtlpTraceRepository,
    ProducedMessages,
    SpanIntake,
    TraceAdmission,
  ],
})
export class IntakeModule {}
