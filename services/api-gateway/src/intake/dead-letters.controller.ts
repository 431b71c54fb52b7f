import { Caller, may, type Principal } from '@agentdrift/access';
import {
  deadLetterIdSchema,
  type DeadLetterList,
  deadLetterListSchema,
  type DeadLettersQuery,
  deadLettersQuerySchema,
  type DeadMessage,
  deadMessageSchema,
  type ResendRequest,
  resendRequestSchema,
  type ResendResult,
  resendResultSchema,
} from '@agentdrift/contracts';
import { DeadLetterRepository, DeadLetters, type LetterScope } from '@agentdrift/intake';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

/** A message that names no known project could be any tenant's. */
const scopeOf = (caller: Principal): LetterScope => ({
  projectId: caller.project.id,
  includesUnowned: may(caller, 'installation:manage'),
});

const notFound = (id: string): Problem => new Problem(404, `There is no dead letter "${id}".`);

@ApiTags('Dead letters')
@Controller(`${API_ROOT}/dead-letters`)
export class DeadLettersController {
  constructor(
    private readonly letters: DeadLetterRepository,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Endpoint('GET', '', {
    summary: 'List the Kafka messages that could not be used, newest first',
    permission: 'drift:read',
    response: deadLetterListSchema,
  })
  list(
    @Caller() caller: Principal,
    @Query({ schema: deadLettersQuerySchema }) { limit, offset }: DeadLettersQuery,
  ): Promise<DeadLetterList> {
    return this.letters.list(scopeOf(caller), limit, offset);
  }

  @Endpoint('GET', ':id', { summary: "A dead letter's message", permission: 'text:read', response: deadMessageSchema })
  async read(
    @Caller() caller: Principal,
    @Param('id', { schema: deadLetterIdSchema }) id: string,
  ): Promise<DeadMessage> {
    const letter = await this.letters.read(scopeOf(caller), id);
    if (!letter) throw notFound(id);
    return { headers: letter.headers, value_base64: letter.value_base64 };
  }

  @Endpoint('POST', 'resend', {
    summary: 'Send dead letters again',
    description: 'A letter that can now be used is removed. Any other stays, with its reason.',
    permission: 'agents:operate',
    response: resendResultSchema,
  })
  resend(
    @Caller() caller: Principal,
    @Body({ schema: resendRequestSchema }) { ids }: ResendRequest,
  ): Promise<ResendResult> {
    return this.deadLetters.resend(scopeOf(caller), ids);
  }

  @Endpoint('DELETE', ':id', { summary: 'Discard a dead letter', permission: 'agents:operate' })
  async discard(@Caller() caller: Principal, @Param('id', { schema: deadLetterIdSchema }) id: string): Promise<void> {
    if (!(await this.letters.remove(scopeOf(caller), id))) throw notFound(id);
  }
}
