import { Caller, type Principal } from '@agentdrift/access';
import { SilenceService } from '@agentdrift/alerting';
import {
  type NewSilence,
  newSilenceSchema,
  type Silence,
  type SilenceList,
  silenceListSchema,
  silenceSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

@ApiTags('Alerts')
@Controller(`${API_ROOT}/silences`)
export class SilencesController {
  constructor(private readonly silences: SilenceService) {}

  @Endpoint('GET', '', { summary: 'List the silences in force', permission: 'drift:read', response: silenceListSchema })
  async list(@Caller() caller: Principal): Promise<SilenceList> {
    return { silences: await this.silences.list(caller) };
  }

  @Endpoint('POST', '', {
    summary: 'Hold back alerts until a time',
    description: 'What is still open when the silence ends is sent then.',
    permission: 'agents:operate',
    response: silenceSchema,
    status: 201,
  })
  create(@Caller() caller: Principal, @Body({ schema: newSilenceSchema }) silence: NewSilence): Promise<Silence> {
    return this.silences.create(caller, silence);
  }

  @Endpoint('DELETE', ':id', { summary: 'End a silence now', permission: 'agents:operate' })
  end(@Caller() caller: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<void> {
    return this.silences.end(caller, id);
  }
}
