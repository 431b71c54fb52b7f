import { DAY_MS, SECOND_MS } from '@agentdrift/contracts';
import { type Drain, itemsByProject, log, Loops, mayBeCausedByMessage, METRICS, Sweeps } from '@agentdrift/platform';
import { BlockRepository, LateScoreRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DeadLetterRepository } from './dead-letters/dead-letter.repository.js';
import { OTLP_TRACE_KEPT_MS, type OtlpTrace, OtlpTraceRepository } from './otlp/otlp-trace.repository.js';
import { RunAssembler } from './otlp/run-assembler.js';

const CLOSING = 'closing OTLP traces';
const TRACES_PER_CLOSING = 200;

const SCORES_KEPT_MS = 7 * DAY_MS;
const DEAD_LETTERS_KEPT_MS = 14 * DAY_MS;

const ago = (ms: number): Date => new Date(Date.now() - ms);

/** Closes the OTLP traces whose wait is over, and removes old spans, late scores and dead letters. */
@Injectable()
export class IntakeUpkeep implements OnApplicationBootstrap {
  constructor(
    private readonly loops: Loops,
    private readonly sweeps: Sweeps,
    private readonly assembler: RunAssembler,
    private readonly traces: OtlpTraceRepository,
    private readonly blocks: BlockRepository,
    private readonly scores: LateScoreRepository,
    private readonly deadLetters: DeadLetterRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start(CLOSING, SECOND_MS, () => this.closeDue());
    this.sweeps.schedule('intake-sweep', (drain) => this.sweep(drain));
  }

  private async closeDue(): Promise<boolean> {
    const due = await this.traces.claimDue(TRACES_PER_CLOSING);
    const parcels = due.map((trace) => ({ projectId: trace.projectId, items: [trace] }));
    for (const [projectId, traces] of itemsByProject(parcels)) await this.close(projectId, traces);
    return due.length === TRACES_PER_CLOSING;
  }

  /** A trace that fails holds up no other. It stays stored, and comes due again. */
  private async close(projectId: number, traces: readonly OtlpTrace[]): Promise<void> {
    try {
      await this.assembler.close(projectId, traces);
    } catch (error) {
      if (!mayBeCausedByMessage(error)) throw error;
      if (traces.length > 1) for (const trace of traces) await this.close(projectId, [trace]);
      else {
        log.error({ err: error, project_id: projectId }, 'an OTLP trace could not be closed, and will be tried again');
        METRICS.failures.inc({ work: CLOSING });
      }
    }
  }

  private async sweep(drain: Drain): Promise<void> {
    const tracesBefore = ago(OTLP_TRACE_KEPT_MS);
    await drain(() => this.traces.forgetBefore(tracesBefore));
    const spansBefore = await this.traces.spansNeededFrom(tracesBefore);
    await drain(() => this.blocks.forgetSpansBefore(spansBefore));
    await drain(() => this.scores.forgetBefore(ago(SCORES_KEPT_MS)));
    await drain(() => this.deadLetters.forgetBefore(ago(DEAD_LETTERS_KEPT_MS)));
  }
}
