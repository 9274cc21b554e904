// The top of the Overview: what `rouse report` says.
import { Anchor, Badge, Button, SegmentedControl, Stack, Table, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Report as Data, ReportedBead } from '../../../../shared/reports/report-schemas.ts';
import { unique } from '../../../../shared/support/lists.ts';
import { get, withQuery } from '../client/http.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { cost, count, counted } from '../parts/format.ts';
import { Section } from '../parts/layout.tsx';
import { Loaded } from '../parts/states.tsx';
import { plain } from '../parts/written.tsx';

const WINDOWS = { '12h': '12 hours', '24h': '24 hours', '7d': '7 days' };
const FIRST_BEADS = 5;
const MOST_BEADS = 500;
const LINKS_SHOWN = 8;

const STATES: Record<ReportedBead['state'], [label: string, color: string]> = {
  running: ['Running', 'violet'],
  landing: ['Landing', 'cyan'],
  review: ['In review', 'orange'],
  asking: ['Question', 'orange'],
  parked: ['Parked', 'red'],
  open: ['Open', 'blue'],
  closed: ['Closed', 'teal'],
  deleted: ['Deleted', 'gray'],
};

function changeText(change: ReportedBead['change']): string {
  if (!change) return change === null ? 'pruned' : '–';
  const { files, added, removed, incomplete } = change;
  return `${incomplete ? 'over ' : ''}${counted(files, 'file')}, +${count(added)} −${count(removed)}`;
}

function Beads({ beads }: Data): ReactNode {
  return (
    <Table layout="fixed" verticalSpacing={4} highlightOnHover className="figure">
      <Table.Thead fz="xs" c="dimmed">
        <Table.Tr>
          <Table.Th>Bead</Table.Th>
          <Table.Th w={100}>State</Table.Th>
          <Table.Th w={190} visibleFrom="sm">
            Change
          </Table.Th>
          <Table.Th w={60} visibleFrom="sm" ta="right">
            Runs
          </Table.Th>
          <Table.Th w={85} visibleFrom="xs" ta="right">
            Cost
          </Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {beads.map(({ beadId, title, state, summary, change, spend }) => (
          <Table.Tr key={beadId}>
            <Table.Td>
              <Text size="sm" c="dimmed" truncate>
                <BeadLink id={beadId}>{title || beadId}</BeadLink> {summary && plain(summary)}
              </Text>
            </Table.Td>
            <Table.Td>
              <Badge color={STATES[state][1]}>{STATES[state][0]}</Badge>
            </Table.Td>
            <Table.Td visibleFrom="sm" c="dimmed">
              {changeText(change)}
            </Table.Td>
            <Table.Td visibleFrom="sm" ta="right">
              {count(spend.runs)}
            </Table.Td>
            <Table.Td visibleFrom="xs" ta="right">
              {spend.dollars + spend.tokens + spend.unpriced > 0 ? cost(spend) : '–'}
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

function Totals({ beadCount, spend, inbox }: Data): ReactNode {
  const doubts = [
    spend.estimated > 0 && `${counted(spend.estimated, 'run')} estimated`,
    spend.unpriced > 0 && `${counted(spend.unpriced, 'run')} of unknown cost`,
  ].filter(Boolean);
  return (
    <Text size="sm">
      {beadCount + spend.runs === 0
        ? 'Nothing has run.'
        : `${counted(beadCount, 'bead')}, ${counted(spend.runs, 'run')}. Cost: ${cost(spend)}${doubts.length > 0 ? ` (${doubts.join(', ')})` : ''}.`}{' '}
      {inbox.total > 0 && (
        <Anchor component={Link} href="/inbox" inherit underline="always">
          {counted(inbox.total, 'thing')} {inbox.total === 1 ? 'waits' : 'wait'} for you
        </Anchor>
      )}
    </Text>
  );
}

/** A sentence, followed by the first of the beads that it is about. */
function Remark({ ids, children }: { ids: string[]; children: string }): ReactNode {
  return (
    <Text size="sm" className="written">
      {children}
      {ids.slice(0, LINKS_SHOWN).map((id, index) => (
        <span key={id}>
          {index === 0 ? ': ' : ', '}
          <BeadLink id={id} />
        </span>
      ))}
      {ids.length > LINKS_SHOWN ? ' and more.' : '.'}
    </Text>
  );
}

function Remarks({ branches, flaky }: Data): ReactNode {
  return (
    <>
      {branches.map(
        ({ repo, branch, base, beads }) =>
          base !== undefined &&
          base.ahead > 0 && (
            <Remark key={repo + branch} ids={beads.map(({ beadId }) => beadId)}>
              {`Not yet in ${base.name}, ${counted(base.ahead, 'commit')} on ${branch}`}
            </Remark>
          ),
      )}
      {flaky.length > 0 && (
        <Remark ids={unique(flaky.flatMap(({ beadIds }) => beadIds))}>
          {`${counted(flaky.length, 'flaky check')} failed and then passed`}
        </Remark>
      )}
    </>
  );
}

export function Report(): ReactNode {
  const [since, setSince] = useState<keyof typeof WINDOWS>('24h');
  const [limit, setLimit] = useState(FIRST_BEADS);
  const url = withQuery('/api/report', { since, limit });
  const query = useQuery({
    queryKey: [url],
    queryFn: () => get<Data>(url),
    placeholderData: keepPreviousData,
  });
  const choice = (
    <SegmentedControl
      size="xs"
      aria-label="How far back"
      data={Object.keys(WINDOWS)}
      value={since}
      onChange={(value) => setSince(value as typeof since)}
    />
  );
  return (
    <Section title={`The last ${WINDOWS[since]}`} aside={choice}>
      <Loaded query={query}>
        {(report) => (
          <Stack gap="xs">
            <Totals {...report} />
            {report.beads.length > 0 && <Beads {...report} />}
            {report.beadCount > limit && limit < MOST_BEADS && (
              <Button variant="subtle" size="xs" onClick={() => setLimit(limit * 10)}>
                More of the {count(report.beadCount)} beads
              </Button>
            )}
            <Remarks {...report} />
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
