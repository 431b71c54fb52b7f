import { randomUUID } from 'node:crypto';
import type { EndReason, Verdict } from '@agentdrift/contracts';
import type { Incident, IncidentKind } from '@agentdrift/store';

export interface Ending {
  incident: Incident;
  reason: EndReason;
}

export interface AgentFacts {
  id: number;
  monitored: boolean;
  /** Whether the environment's latest runs are current, as opposed to imported history. */
  live: boolean;
}

const SHOWS: Record<IncidentKind, (verdict: Verdict, agent: AgentFacts) => boolean> = {
  drift: ({ episode }) => episode !== null && !episode.past,
  silence: ({ silent_since }) => silent_since !== null,
  signals: ({ missing, silent_since }, { live }) => live && missing.length > 0 && silent_since === null,
};

/** An episode that is superseded hands its incident on, so only another kind of resolution ends that. */
function driftEnd(incident: Incident, verdict: Verdict, { monitored }: AgentFacts): EndReason | undefined {
  const { ordinal } = incident.verdict.episode!;
  for (const { resolution, ordinal: ended } of verdict.ended.toSorted((a, b) => a.ordinal - b.ordinal)) {
    if (ended >= ordinal && resolution && resolution.reason !== 'superseded') return resolution.reason;
  }
  if (verdict.episode) return undefined;
  if (!monitored) return 'monitoring_off';
  return verdict.status === 'unknown' ? 'no_data' : 'recovered';
}

function endOf(incident: Incident, verdict: Verdict, agent: AgentFacts): EndReason | undefined {
  if (incident.kind === 'drift') return driftEnd(incident, verdict, agent);
  if (verdict.silent_since !== null || (incident.kind === 'signals' && verdict.missing.length > 0)) return undefined;
  return agent.monitored ? 'resumed' : 'monitoring_off';
}

/** What a verdict does to its environment's incidents: those that it ends, and those that it opens or brings up to date. */
export function applyVerdict(
  open: readonly Incident[],
  verdict: Verdict,
  agent: AgentFacts,
): { ended: Ending[]; current: Incident[] } {
  const ended = open.flatMap((incident) => {
    const reason = endOf(incident, verdict, agent);
    return reason ? [{ incident, reason }] : [];
  });
  const continuing = open.filter((incident) => !ended.some((ending) => ending.incident === incident));
  const shown = (Object.keys(SHOWS) as IncidentKind[]).filter((kind) => SHOWS[kind](verdict, agent));
  const current = shown.map((kind) => ({
    id: randomUUID(),
    kind,
    agent_id: agent.id,
    opened_at: verdict.at,
    first_ordinal: kind === 'drift' ? verdict.episode!.ordinal : null,
    alerted: null,
    told: [],
    silenced_by: null,
    ...continuing.find((incident) => incident.kind === kind),
    verdict: { ...verdict, ended: [] },
  }));
  return { ended, current };
}
