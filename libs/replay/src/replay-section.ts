import { isDeepStrictEqual } from 'node:util';
import { may, type Principal } from '@agentdrift/access';
import {
  type EmbeddingsSettings,
  type ReplaySettings,
  type ReplaySettingsPatch,
  replaySettingsSchema,
  type ReplaySettingsView,
  VARIANTS_KEPT,
} from '@agentdrift/contracts';
import { type AgentLock, type Effect, SelfRunService, type SettingsSection } from '@agentdrift/monitoring';
import { Outbound, Problem } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { periodOf, ReplaySettingsRepository } from './storage/replay-settings.repository.js';
import { ReplayRepository } from './storage/replay.repository.js';

const ENDPOINTS = ['target', 'embeddings'] as const;

type Endpoint = Pick<EmbeddingsSettings, 'base_url' | 'api_key'> & { provider?: string };

/** Lays the patch's fields over the saved ones, and leaves out those that are null, so that they take their defaults. */
function overlay(saved: object | null | undefined, patch: object | null | undefined): object | null | undefined {
  if (patch == null) return patch === undefined ? saved : undefined;
  const given = Object.entries(patch).filter(([name, value]) => value !== undefined && name !== 'has_api_key');
  return Object.fromEntries(
    Object.entries({ ...saved, ...Object.fromEntries(given) }).filter(([, value]) => value != null),
  );
}

function patched(
  saved: ReplaySettings,
  { target, embeddings, variants, ...limits }: ReplaySettingsPatch,
): ReplaySettings {
  const savedVariants = new Map(Object.entries(saved.variants));
  const changedVariants = Object.entries(variants ?? {}).map(([name, patch]) => [
    name,
    overlay(savedVariants.get(name), patch) ?? null,
  ]);
  return replaySettingsSchema.parse({
    ...overlay(saved, limits),
    target: overlay(saved.target, target),
    embeddings: overlay(saved.embeddings, embeddings),
    variants: variants === null ? {} : overlay(saved.variants, Object.fromEntries(changedVariants) as object),
  });
}

/** A null `base_url` means the provider's own address, so changing the provider then changes the address. */
const addressOf = ({ base_url, provider }: Endpoint): string | undefined => base_url ?? provider;

function check(before: ReplaySettings, after: ReplaySettings, patch: ReplaySettingsPatch): void {
  for (const name of ENDPOINTS) {
    const [was, is] = [before[name], after[name]];
    if (was && is?.api_key && patch[name]?.api_key === undefined && addressOf(was) !== addressOf(is)) {
      throw new Problem(
        400,
        `replay.${name}.api_key: the address has changed, so give the key again, or null for none`,
      );
    }
  }
  if (after.target?.provider === 'http' && after.target.base_url === null)
    throw new Problem(400, 'replay.target.base_url: the provider "http" needs the address of the endpoint');
  if (Object.keys(after.variants).length > VARIANTS_KEPT)
    throw new Problem(400, `replay.variants: an agent can have ${VARIANTS_KEPT}; remove one by setting it to null`);
}

const withoutKey = <Saved extends Endpoint>({
  api_key,
  ...rest
}: Saved): Omit<Saved, 'api_key'> & { has_api_key: boolean } => ({
  ...rest,
  has_api_key: api_key !== null,
});

@Injectable()
export class ReplaySection implements SettingsSection {
  readonly name = 'replay';

  constructor(
    private readonly settings: ReplaySettingsRepository,
    private readonly replays: ReplayRepository,
    private readonly outbound: Outbound,
    private readonly selfRuns: SelfRunService,
  ) {}

  async read(caller: Principal, agent: Agent): Promise<ReplaySettingsView> {
    const { target, embeddings, variants, ...limits } = await this.settings.read(agent);
    const textless = Object.entries(variants).map(([name, { model, price }]) => [name, { model, price }] as const);
    return {
      ...limits,
      target: target && withoutKey(target),
      embeddings: embeddings && withoutKey(embeddings),
      variants: textless.length > 0 && may(caller, 'text:read') ? variants : Object.fromEntries(textless),
    };
  }

  /** Replay is how a fix is tried while the agent drifts, so its settings can be saved during drift. */
  async save(_caller: Principal, lock: AgentLock, patch: ReplaySettingsPatch | null): Promise<Effect> {
    const { tx, agent } = lock;
    const before = await this.settings.read(agent, tx);
    const after = patch ? patched(before, patch) : replaySettingsSchema.parse({});
    if (isDeepStrictEqual(before, after)) return 'none';
    check(before, after, patch ?? {});
    for (const name of ENDPOINTS) {
      const url = after[name]?.base_url;
      if (url && url !== before[name]?.base_url) {
        await this.outbound.checkUrl(url).catch(({ message }: Error) => {
          throw new Problem(400, `replay.${name}.base_url: ${message}`);
        });
      }
    }
    await this.settings.save(tx, agent, after);
    await this.selfRuns.setSchedule(lock, periodOf(after));
    if (!after.enabled) await this.replays.cancelAllTo(tx, agent);
    return 'exempt';
  }
}
