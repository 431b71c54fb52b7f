import { type EpisodeView, type Report, RESOLUTION_SUMMARIES, type VersionChange } from '@agentdrift/contracts';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { PagingNotice } from '../alerts/paging.js';
import { SilenceButton } from '../alerts/silences.js';
import { api, client } from '../api/client.js';
import { asWords, counted, shown } from '../format.js';
import { useParameters } from '../navigation.js';
import { ExplanationCards, explains } from '../report/explanation.js';
import { Findings } from '../report/findings.js';
import { ReportTables } from '../report/tables.js';
import { Categories, Verdict } from '../report/verdict.js';
import { useMay } from '../shell/session.js';
import { isCollecting, Meter, STATUS_LOOKS } from '../ui/badges.js';
import { FormButton } from '../ui/forms.js';
import { type Fact, Facts } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { Time } from '../ui/text.js';
import { Closest } from './closest.js';
import { Episodes } from './episodes.js';
import { LeadCharts } from './lead-charts.js';
import { Notes } from './notes.js';

const VERSIONS_SHOWN = 3;

function Actions({ episode }: { episode: EpisodeView }): ReactNode {
  const { pin } = useAgent().report;
  return (
    <>
      <FormButton
        label="Accept as normal"
        icon={Check}
        onSubmit={() => client.POST('/api/v1/episodes/{id}/accept', { params: { path: { id: episode.id } } })}
      >
        <p>
          The episode ends, its alerts resolve, and the runs since <Time at={episode.onset.at} /> become the{' '}
          {pin ? 'pinned ' : ''}baseline.
        </p>
      </FormButton>
      <SilenceButton agent={episode.agent} environment={episode.environment} />
    </>
  );
}

function VersionLink({ change: { field, from, to } }: { change: VersionChange }): ReactNode {
  const agent = useAgent();
  return from === null ? (
    `(not set) → ${to}`
  ) : (
    <Link href={agent.href(['compare'], { field, a: from, b: to })}>
      {from} → {to}
    </Link>
  );
}

function ReportView({ report, episode }: { report: Report; episode: EpisodeView | null }): ReactNode {
  const agent = useAgent();
  const mayOperate = useMay()('agents:operate');
  const { explanation, findings } = report;
  const open = episode !== null && episode.resolution === null;
  const changed = findings.length > 0;
  const compared = report.baseline_runs > 0 && report.current_runs > 0;
  const extraCost = changed ? explanation.how.extra_cost_per_1000_runs_usd : null;
  const runs = { from: explanation.onset?.at, to: episode?.resolution?.at };
  const { pin, closest = [] } = agent.report;
  const facts: Fact[] = [
    [
      'Score',
      <>
        {report.score}
        <span className="muted small"> / 100</span>
      </>,
    ],
    ['Began', changed && explanation.onset && <Time at={explanation.onset.at} relative />],
    ...explanation.changes
      .slice(0, VERSIONS_SHOWN)
      .map((change): Fact => [change.field, <VersionLink key={change.field} change={change} />]),
    ['Runs compared', `${shown(report.baseline_runs)} and ${shown(report.current_runs)}`],
    ['Cost per 1,000 runs', extraCost ? `${extraCost > 0 ? '+' : '-'}${shown(Math.abs(extraCost), 'usd')}` : null],
    ['Baseline', !episode?.resolution && <Link href={agent.href(['over-time'])}>{pin ? 'Pinned' : 'Automatic'}</Link>],
  ];
  return (
    <>
      <Verdict
        tone={episode?.resolution ? 'neutral' : STATUS_LOOKS[report.status].tone}
        sentence={explanation.summary}
        actions={open && mayOperate && <Actions episode={episode} />}
      >
        {compared && <Facts facts={facts} />}
        {changed && <Categories categories={report.categories} />}
      </Verdict>
      <PagingNotice />
      <Notes episode={episode} />
      {agent.active && compared && <LeadCharts report={report} episode={episode} />}
      {changed && (
        <div className="columns wide-first">
          <Findings findings={findings} runs={runs} />
          {explains(explanation) && <ExplanationCards explanation={explanation} runs={runs} />}
        </div>
      )}
      {!episode && closest.length > 0 && <Closest closest={closest} />}
      {compared && <ReportTables report={report} sides={episode ? ['Before', 'After'] : ['Before', 'Latest']} />}
      <Episodes />
    </>
  );
}

function NamedEpisode({ id }: { id: string }): ReactNode {
  const agent = useAgent();
  return (
    <Loaded query={api.useQuery('get', '/api/v1/episodes/{id}', { params: { path: { id } } })}>
      {({ report, ...episode }) => (
        <>
          {episode.resolution && (
            <Notice tone="accent">
              <p>
                This episode ended at <Time at={episode.resolution.at} />:{' '}
                {asWords(episode.resolution.reason).toLowerCase()}. {RESOLUTION_SUMMARIES[episode.resolution.reason]}{' '}
                <Link href={agent.href([])}>See how the agent stands now</Link>
              </p>
            </Notice>
          )}
          <ReportView report={report} episode={episode} />
        </>
      )}
    </Loaded>
  );
}

function Collecting(): ReactNode {
  const agent = useAgent();
  const { collected } = agent.report;
  return (
    <Verdict
      tone="neutral"
      sentence={`Collecting a baseline: ${shown(collected.runs)} of ${counted(collected.needed, 'run')} so far.`}
      actions={
        <Link className="button" href={agent.href(['runs'])}>
          See the runs
        </Link>
      }
    >
      <Meter share={collected.runs / collected.needed} tone="accent" label="Runs collected" />
      <p className="muted">The watch starts on its own once it knows what is normal for this agent.</p>
    </Verdict>
  );
}

export function DriftView(): ReactNode {
  const { report } = useAgent();
  const asked = useParameters()[0].get('episode');
  if (asked && asked !== report.episode?.id) return <NamedEpisode key={asked} id={asked} />;
  if (!isCollecting(report)) return <ReportView report={report} episode={report.episode} />;
  return (
    <>
      <Collecting />
      <PagingNotice />
    </>
  );
}
