import { Caller, type Principal } from '@agentdrift/access';
import {
  type ConfigHistory,
  configHistorySchema,
  type SettingsPatch,
  settingsPatchSchema,
  type SettingsView,
  settingsViewSchema,
} from '@agentdrift/contracts';
import { AgentFinder, CONFIGS_KEPT, ConfigSection } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Settings } from './settings.js';

@ApiTags('Settings')
@Controller(`${API_ROOT}/agents/:name`)
export class SettingsController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly settings: Settings,
    private readonly configs: ConfigSection,
  ) {}

  @Endpoint('GET', 'settings', {
    summary: "An agent's settings",
    permission: 'drift:read',
    response: settingsViewSchema,
  })
  async read(@Caller() caller: Principal, @Param('name') name: string): Promise<SettingsView> {
    return this.settings.read(caller, (await this.finder.find(caller, name)).agent);
  }

  @Endpoint('PATCH', 'settings', {
    summary: "Change an agent's settings",
    description:
      'Creates the agent if it has sent nothing yet. With `block_saves_on_regression`, answers 409 with `reasons` while it drifts.',
    permission: 'agents:operate',
    response: settingsViewSchema,
  })
  async save(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: settingsPatchSchema }) patch: SettingsPatch,
  ): Promise<SettingsView> {
    return this.settings.save(caller, await this.finder.findOrCreate(caller, name), patch);
  }

  @Endpoint('GET', 'configs', {
    summary: `The latest ${CONFIGS_KEPT} revisions of an agent's config`,
    permission: 'text:read',
    response: configHistorySchema,
  })
  async history(@Caller() caller: Principal, @Param('name') name: string): Promise<ConfigHistory> {
    return this.configs.history((await this.finder.find(caller, name)).agent);
  }
}
