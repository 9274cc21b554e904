import { Alert, Paper, SimpleGrid, Skeleton, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Info, Moon } from 'lucide-react';
import { lazy, Suspense, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Status } from '../../../../shared/reports/schemas.ts';
import type { Run } from '../../schemas/runs.ts';
import { NoBeads } from '../beads/NoBeads.tsx';
import { idOf, useList, useStatus } from '../client/queries.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { cost, count, counted, short, sum } from '../parts/format.ts';
import { Page, Section } from '../parts/layout.tsx';
import { Empty, Loaded, More } from '../parts/states.tsx';
import { plain } from '../parts/written.tsx';
import { RunTable } from '../runs/RunTable.tsx';
import { MergeQueues } from './MergeQueues.tsx';
import { PullRequests } from './PullRequests.tsx';
import { Report } from './Report.tsx';
import { Roles } from './Roles.tsx';

const NOTICES_SHOWN = 5;

const Charts = lazy(() => import('./Charts.tsx'));

function Figures({ status: { counts, roles, inbox } }: { status: Status }): ReactNode {
  const spend = {
    estimated: sum(roles, ({ today }) => today.estimated),
    dollars: sum(roles, ({ today }) => today.dollars),
    unpriced: sum(roles, ({ today }) => today.unpriced),
  };
  const figures = [
    [
      'Running',
      count(sum(roles, (role) => role.running)),
      `of ${counted(
        sum(roles, (role) => role.slots),
        'slot',
      )}`,
      '/runs',
    ],
    ['Needs you', count(inbox), 'in the Inbox', '/inbox'],
    ['Ready', count(counts.ready), 'free to start', '/beads?column=ready'],
    ['Blocked', count(counts.blocked), 'held back or parked', '/beads?column=blocked'],
    ['Done', count(counts.done), `of ${counted(counts.total, 'bead')}`, '/beads?column=done'],
    ['Spend today', cost(spend), `${short(sum(roles, ({ today }) => today.tokens))} tokens`, '/runs'],
  ] as const;
  return (
    <SimpleGrid cols={{ base: 2, xs: 3, lg: 6 }} spacing="sm">
      {figures.map(([name, value, note, href]) => (
        <Paper key={name} component={Link} href={href} className="linked" px="md" py="sm">
          <Text size="xs" c="dimmed" fw={500}>
            {name}
          </Text>
          <Text
            fz={26}
            fw={600}
            lh={1.35}
            className="figure"
            c={href === '/inbox' && value !== '0' ? 'orange' : undefined}
          >
            {value}
          </Text>
          <Text size="xs" c="dimmed">
            {note}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}

function Notices({ status: { notices } }: { status: Status }): ReactNode {
  const [showsAll, { open: showAll }] = useDisclosure();
  if (notices.length === 0) return null;
  return (
    <Alert color="yellow" icon={<Info size={18} />} py="xs" role="status">
      {notices.slice(0, showsAll ? undefined : NOTICES_SHOWN).map(({ at, beadId, message }) => (
        <Text key={at + beadId} size="sm" className="written">
          <BeadLink id={beadId} /> {plain(message)}
        </Text>
      ))}
      <More
        list={{ hasMore: !showsAll && notices.length > NOTICES_SHOWN, isGrowing: false, grow: showAll }}
      />
    </Alert>
  );
}

function RunningNow(): ReactNode {
  const list = useList<Run>('/api/runs', { live: 'true', limit: 10 }, idOf);
  return (
    <Section title="Running now">
      <Loaded query={list}>
        {(runs) =>
          runs.length > 0 ? (
            <RunTable runs={runs} />
          ) : (
            <Empty icon={Moon} title="No agent is running">
              Watching costs nothing. An agent wakes when a bead is ready for its role.
            </Empty>
          )
        }
      </Loaded>
      <More list={list} />
    </Section>
  );
}

export function Overview(): ReactNode {
  return (
    <Page title="Overview">
      <Loaded query={useStatus()}>
        {(status) => (
          <>
            {status.counts.total > 0 && <Report />}
            {status.counts.total === 0 ? <NoBeads /> : <Figures status={status} />}
            <Notices status={status} />
            <Roles status={status} />
            <MergeQueues queues={status.landing} />
            <PullRequests pullRequests={status.pullRequests} />
            <Suspense fallback={<Skeleton h={280} />}>
              <Charts />
            </Suspense>
            <RunningNow />
          </>
        )}
      </Loaded>
    </Page>
  );
}
