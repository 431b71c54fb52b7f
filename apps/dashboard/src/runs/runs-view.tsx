import './runs.css';
import { type RunSummary, STATUSES } from '@agentdrift/contracts';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Columns2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useAgent } from '../agent/agent.js';
import { client } from '../api/client.js';
import { asWords, shown } from '../format.js';
import { useParameters } from '../navigation.js';
import { OUTCOME_TONES, WordBadge } from '../ui/badges.js';
import { asInputTime, Entries, Input, type Option, Select } from '../ui/fields.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { More, Table } from '../ui/table.js';
import { Steps, Time } from '../ui/text.js';
import { isSegment } from './filter.js';

const FILTERS = ['status', 'tool', 'version', 'conversation_id', 'user_id', 'metadata', 'from', 'to'];
const TRAJECTORY_CHARS = 74;
const CHARS_AROUND_STEP = 4;
const ANY: Option = ['', 'Any'];

/** Leaves out the model calls between other steps, and counts a step that repeats. */
function condensed(trajectory: readonly string[]): string[] {
  const actions = trajectory.filter((step) => step !== 'llm');
  const streaks: [step: string, times: number][] = [];
  for (const step of actions.length > 0 ? actions : trajectory) {
    const last = streaks.at(-1);
    if (last?.[0] === step) last[1]++;
    else streaks.push([step, 1]);
  }
  return streaks.map(([step, times]) => (times > 1 ? `${step} ×${times}` : step));
}

function Trajectory({ steps }: { steps: string[] }): ReactNode {
  let room = TRAJECTORY_CHARS;
  const fitting = steps.filter((step) => (room -= step.length + CHARS_AROUND_STEP) >= 0);
  return (
    <div className="one-line">
      <Steps steps={steps} most={Math.max(1, fitting.length)} />
    </div>
  );
}

function Filters(): ReactNode {
  const { versions } = useAgent();
  const [parameters, change] = useParameters();
  const given = (name: string): string => parameters.get(name) ?? '';
  const known = versions.filter(({ field }) => !isSegment(field)).map(({ field, value }) => `${field}=${value}`);
  const apply = (form: HTMLFormElement): void => {
    const entries = new Entries(form);
    // An input holds minutes only, so a time that came from a link keeps its seconds until it is edited.
    const time = (name: string): string | undefined =>
      entries.text(name) === asInputTime(given(name)) ? given(name) : entries.time(name);
    change({
      ...Object.fromEntries(FILTERS.map((name) => [name, entries.text(name)])),
      from: time('from'),
      to: time('to'),
    });
  };
  return (
    <form
      className="row fields run-filters"
      aria-label="Filter the runs"
      onChange={({ target, currentTarget }) => (target as Element).matches('select') && apply(currentTarget)}
      onSubmit={(event) => {
        event.preventDefault();
        apply(event.currentTarget);
      }}
    >
      <Select
        label="Status"
        name="status"
        defaultValue={given('status')}
        options={[ANY, ...STATUSES.map((status): Option => [status, asWords(status)])]}
      />
      <Select
        label="Version"
        name="version"
        defaultValue={given('version')}
        options={[ANY, ...new Set([...known.toReversed(), ...parameters.getAll('version')])]}
      />
      <Input label="Tool" name="tool" placeholder="Any" defaultValue={given('tool')} />
      <Input label="Conversation" name="conversation_id" placeholder="Any" defaultValue={given('conversation_id')} />
      <Input label="User" name="user_id" placeholder="Any" defaultValue={given('user_id')} />
      <Input
        label="Metadata"
        name="metadata"
        placeholder="key=value"
        pattern="[^=]+=.*"
        title="key=value"
        defaultValue={given('metadata')}
      />
      <Input label="From (UTC)" name="from" type="datetime-local" defaultValue={asInputTime(given('from'))} />
      <Input label="To (UTC)" name="to" type="datetime-local" defaultValue={asInputTime(given('to'))} />
      <button className="button">Filter</button>
    </form>
  );
}

function OpenRun(): ReactNode {
  const agent = useAgent();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate(agent.href(['runs', new Entries(event.currentTarget).text('id')]));
      }}
    >
      <input
        name="id"
        required
        aria-label="Open a run by its id"
        placeholder="Open a run by its id"
        autoComplete="off"
      />
    </form>
  );
}

function RunTable({
  runs,
  chosen,
  onChoose,
}: {
  runs: RunSummary[];
  chosen: string[];
  onChoose: (ids: string[]) => void;
}): ReactNode {
  const agent = useAgent();
  const toggle = (id: string): void =>
    onChoose(chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen.slice(-1), id]);
  return (
    <Table
      label="Runs"
      rows={runs}
      rowKey={({ run_id }) => run_id}
      empty={<Empty title="No runs">None match the filters, or none have arrived yet.</Empty>}
      columns={[
        {
          title: 'Choose',
          kind: 'actions',
          cell: ({ run_id }) => (
            <input
              type="checkbox"
              aria-label={`Choose ${run_id}`}
              checked={chosen.includes(run_id)}
              onChange={() => toggle(run_id)}
            />
          ),
        },
        {
          title: 'Run',
          cell: ({ run_id }) => (
            <Link className="mono clip run-id" title={run_id} href={agent.href(['runs', run_id])}>
              {run_id}
            </Link>
          ),
        },
        { title: 'Started', desktop: true, cell: ({ started_at }) => <Time at={started_at} relative /> },
        { title: 'Status', cell: ({ status }) => <WordBadge word={status} tones={OUTCOME_TONES} /> },
        {
          title: 'Trajectory',
          cell: ({ fingerprint }) => <Trajectory steps={condensed(fingerprint.trajectory)} />,
        },
        { title: 'Steps', kind: 'number', cell: ({ fingerprint }) => shown(fingerprint.steps) },
        { title: 'Latency', kind: 'number', cell: ({ fingerprint }) => shown(fingerprint.latency_ms, 'ms') },
        {
          title: 'Tokens out',
          kind: 'number',
          desktop: true,
          cell: ({ fingerprint }) => shown(fingerprint.output_tokens),
        },
        { title: 'Cost', kind: 'number', cell: ({ fingerprint }) => shown(fingerprint.cost_usd, 'usd') },
        { title: 'Score', kind: 'number', desktop: true, cell: ({ eval_score }) => shown(eval_score) },
      ]}
    />
  );
}

export function RunsView(): ReactNode {
  const agent = useAgent();
  const [parameters, change] = useParameters();
  const [chosen, setChosen] = useState<string[]>([]);
  const [resets, setResets] = useState(0);
  const filter = Object.fromEntries([...parameters].filter(([name]) => FILTERS.includes(name)));
  const params = { path: agent.path, query: { ...filter, environment: agent.environment } };
  const runs = useInfiniteQuery({
    queryKey: ['runs', params],
    queryFn: async ({ pageParam: cursor, signal }) =>
      (
        await client.GET('/api/v1/agents/{name}/runs', {
          params: { ...params, query: { ...params.query, cursor } },
          signal,
        })
      ).data!,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next_cursor }) => next_cursor,
  });
  const clear = (): void => {
    change(Object.fromEntries(FILTERS.map((name) => [name, null])));
    setResets(resets + 1);
  };
  const [first, second] = chosen;
  const aside = (
    <>
      {Object.keys(filter).length > 0 && (
        <button className="button quiet" onClick={clear}>
          Clear the filters
        </button>
      )}
      {second !== undefined && (
        <Link className="button primary" href={agent.href(['runs', first!], { with: second })}>
          <Columns2 />
          Side by side
        </Link>
      )}
      <OpenRun />
    </>
  );
  return (
    <>
      <Filters key={resets} />
      <Card
        title="Runs"
        note="Newest first, without the model calls between steps. Choose two to see them side by side."
        aside={aside}
        flush
      >
        <Loaded query={runs}>
          {({ pages }) => <RunTable runs={pages.flatMap((page) => page.runs)} chosen={chosen} onChoose={setChosen} />}
        </Loaded>
        {runs.hasNextPage && <More onClick={() => runs.fetchNextPage()}>Show older runs</More>}
      </Card>
    </>
  );
}
