import { Caller, type Principal, RateLimits } from '@agentdrift/access';
import { type AcceptedScore, acceptedScoreSchema, LIMITS, type NewScore, newScoreSchema } from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { LateScoreRepository } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Runs')
@Controller(API_ROOT)
export class ScoresController {
  constructor(
    private readonly scores: LateScoreRepository,
    private readonly limits: RateLimits,
  ) {}

  @Endpoint('POST', 'runs/:run_id/scores', {
    summary: 'Attach an evaluation to a run',
    description: "It replaces the run's `eval_score`. A score that comes before its run waits for it, for seven days.",
    permission: 'scores:send',
    status: 202,
    response: acceptedScoreSchema,
  })
  async attach(
    @Caller() { project }: Principal,
    @Param('run_id') runId: string,
    @Body({ schema: newScoreSchema }) body: NewScore,
  ): Promise<AcceptedScore> {
    const [run_id, score] = [storableName(runId), body.eval_score ?? body.score!];
    if (run_id.length > LIMITS.identifierChars) {
      throw new Problem(400, `run_id: longer than ${LIMITS.identifierChars} characters`);
    }
    (await this.limits.enforce(project))?.spend(1);
    await this.scores.attach(project.id, [{ run_id, score }]);
    return { run_id, eval_score: score };
  }
}
