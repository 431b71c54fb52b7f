import { randomUUID } from 'node:crypto';
import type { EndReason, Verdict } from '@agentdrift/contracts';
import type { Incident, IncidentKind } from './incident.js';

export interface Ending {
  incident: Incident;
  reason: EndReason;
}

export interface AgentFacts {
  id: number;
  monitored: boolean;
  /** Whether the environment's latest runs are current, as opposed to imported history. */
  live: boolean;
  /** The kinds of incident that the verdict shows, but that ended while it waited on the topic. */
  outdated?: readonly IncidentKind[];
}

const SHOWS: Record<IncidentKind, (verdict: Verdict, agent: AgentFacts) => boolean> = {
  drift: ({ episode, backlog }) => episode !== null && !episode.past && !backlog,
  silence: ({ silent_since, idle }) => silent_since !== null && !idle,
  signals: ({ missing, silent_since }, { live }) => live && missing.length > 0 && silent_since === null,
};

/** When an episode is superseded, its incident continues with the next one. Any other resolution ends the incident. */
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

const newIncident = (kind: IncidentKind, verdict: Verdict, agent: AgentFacts): Incident => ({
  id: randomUUID(),
  kind,
  agent_id: agent.id,
  opened_at: verdict.at,
  first_ordinal: kind === 'drift' ? verdict.episode!.ordinal : null,
  alerted: null,
  told: [],
  silenced_by: null,
  verdict: { ...verdict, ended: [] },
});

/** The episodes that ended before an incident was opened for them. If an incident is open, the first is its own. */
function unannounced(open: readonly Incident[], verdict: Verdict, agent: AgentFacts): Ending[] {
  const endings = verdict.ended
    .toSorted((a, b) => a.ordinal - b.ordinal)
    .flatMap((episode) => {
      const reason = episode.resolution?.reason;
      if (!reason || reason === 'superseded') return [];
      return [{ incident: newIncident('drift', { ...verdict, episode }, agent), reason }];
    });
  const known = open.find(({ kind }) => kind === 'drift')?.verdict.episode!.ordinal;
  return known === undefined ? endings : endings.filter(({ incident }) => incident.first_ordinal! >= known).slice(1);
}

/**
 * What a verdict does to its environment's incidents: those that it ends, those that were `over` before anyone was
 * notified, and those that it opens or brings up to date.
 */
export function applyVerdict(
  open: readonly Incident[],
  verdict: Verdict,
  agent: AgentFacts,
): { ended: Ending[]; over: Ending[]; current: Incident[] } {
  const ended = open.flatMap((incident) => {
    const reason = endOf(incident, verdict, agent);
    return reason ? [{ incident, reason }] : [];
  });
  const continuing = open.filter((incident) => !ended.some((ending) => ending.incident === incident));
  const shown = (Object.keys(SHOWS) as IncidentKind[]).filter(
    (kind) => SHOWS[kind](verdict, agent) && !agent.outdated?.includes(kind),
  );
  const current = shown.map((kind) => {
    const fresh = newIncident(kind, verdict, agent);
    return { ...(continuing.find((incident) => incident.kind === kind) ?? fresh), verdict: fresh.verdict };
  });
  return { ended, over: unannounced(open, verdict, agent), current };
}
