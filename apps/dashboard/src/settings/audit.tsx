import { AUDIT_KINDS } from '@agentdrift/contracts';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { client } from '../api/client.js';
import { asWords } from '../format.js';
import { useParameters } from '../navigation.js';
import { useMe } from '../shell/session.js';
import { Badge } from '../ui/badges.js';
import { Input, type Option, Select } from '../ui/fields.js';
import { ActionButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { More, Table } from '../ui/table.js';
import { Chips, pairs, Time } from '../ui/text.js';

function download(file: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(file), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

export function Audit(): ReactNode {
  const [parameters, change] = useParameters();
  const filter = {
    kind: AUDIT_KINDS.find((kind) => kind === parameters.get('kind')),
    actor: parameters.get('actor') ?? undefined,
    scope: parameters.get('scope') === 'installation' ? ('installation' as const) : undefined,
  };
  const log = useInfiniteQuery({
    queryKey: ['audit', filter],
    queryFn: async ({ pageParam: cursor, signal }) =>
      (await client.GET('/api/v1/audit', { params: { query: { ...filter, cursor } }, signal })).data!,
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ next_cursor }) => (next_cursor === null ? null : Number(next_cursor)),
    placeholderData: keepPreviousData,
  });
  const exportAll = async (): Promise<void> =>
    download(
      (await client.GET('/api/v1/audit/export', { params: { query: filter }, parseAs: 'blob' })).data!,
      'audit.csv',
    );
  return (
    <>
      <div className="row fields">
        <Select
          label="Kind"
          value={filter.kind ?? ''}
          options={[['', 'Any'], ...AUDIT_KINDS.map((kind): Option => [kind, asWords(kind)])]}
          onChange={({ target }) => change({ kind: target.value })}
        />
        <Input
          label="Who"
          type="search"
          placeholder="Anyone"
          defaultValue={filter.actor}
          onChange={({ target }) => change({ actor: target.value })}
        />
        {useMe().installation_admin && (
          <Select
            label="Scope"
            value={filter.scope ?? ''}
            options={[
              ['', 'This project'],
              ['installation', 'The whole installation'],
            ]}
            onChange={({ target }) => change({ scope: target.value })}
          />
        )}
      </div>
      <Card
        title="Audit log"
        note="Who changed what, and who read prompt text. Newest first."
        aside={<ActionButton label="Export as CSV" icon={Download} action={exportAll} />}
        flush
      >
        <Loaded query={log}>
          {({ pages }) => (
            <Table
              label="Audit log"
              rows={pages.flatMap(({ entries }) => entries)}
              empty={<Empty title="No entries">Nothing that matches has been recorded.</Empty>}
              columns={[
                { title: 'When', cell: ({ at }) => <Time at={at} /> },
                filter.scope !== undefined && { title: 'Project', cell: ({ project }) => project },
                { title: 'Who', cell: ({ actor }) => actor },
                {
                  title: 'Kind',
                  desktop: true,
                  cell: ({ kind }) => (
                    <Badge tone={kind === 'gate_override' ? 'warn' : 'neutral'}>{asWords(kind)}</Badge>
                  ),
                },
                {
                  title: 'What',
                  kind: 'prose',
                  cell: ({ summary, confirmed }) => (
                    <>
                      {summary} {!confirmed && <Badge tone="warn">Not seen to finish</Badge>}
                    </>
                  ),
                },
                {
                  title: 'Details',
                  kind: 'prose',
                  cell: ({ target, details }) => <Chips items={[...new Set([...pairs(target), ...pairs(details)])]} />,
                },
              ]}
            />
          )}
        </Loaded>
        {log.hasNextPage && <More onClick={() => log.fetchNextPage()}>Show older entries</More>}
      </Card>
    </>
  );
}
