import type { LateScore } from '@agentdrift/contracts';
import { Database, deleteBatch, numberArray, textArray } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { RunRepository } from './run.repository.js';

/**
 * Scores sent apart from their runs. A score is stored and then applied, and so is a run, so whichever of the two comes
 * second finds the other.
 */
@Injectable()
export class LateScoreRepository {
  constructor(
    private readonly database: Database,
    private readonly runs: RunRepository,
  ) {}

  /** A run's latest score replaces any before it. */
  async attach(projectId: number, scores: readonly LateScore[]): Promise<void> {
    if (scores.length === 0) return;
    const latest = new Map(scores.map(({ run_id, score }) => [run_id, score]));
    await this.database.query(
      `INSERT INTO late_scores (project_id, run_id, score)
       SELECT $1, * FROM unnest($2::text[], $3::float8[]) AS sent (run_id, score) ORDER BY run_id COLLATE "C"
       ON CONFLICT (project_id, run_id) DO UPDATE SET score = excluded.score, created_at = now()`,
      [projectId, textArray([...latest.keys()]), numberArray([...latest.values()])],
    );
    await this.runs.applyLateScores(projectId, [...latest.keys()]);
  }

  /** A run that has taken its score keeps it. */
  forgetBefore(time: Date): Promise<boolean> {
    return deleteBatch(this.database, 'late_scores', 'created_at < $1', [time]);
  }
}
