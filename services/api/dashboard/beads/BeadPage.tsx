import { Alert, Button, Grid, Group, List, Stack, Text } from '@mantine/core';
import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Why } from '../../../../shared/reports/why.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import { path, withQuery } from '../client/http.ts';
import { useApi, useBead } from '../client/queries.ts';
import { BLOCKING } from '../graph/order.ts';
import { Ago } from '../parts/Ago.tsx';
import { BeadLink } from '../parts/BeadLink.tsx';
import { BeadBadge, Labels, lookOf } from '../parts/badges.tsx';
import { cost, counted } from '../parts/format.ts';
import { Facts, Page, Section } from '../parts/layout.tsx';
import { costOfNext } from '../parts/spending.ts';
import { Loaded } from '../parts/states.tsx';
import { plain, Words } from '../parts/written.tsx';
import { ReviewLink } from '../review/ReviewLink.tsx';
import { BeadRuns } from './BeadRuns.tsx';
import { EditButton } from './EditButton.tsx';
import { Relations } from './Relations.tsx';
import { Thread } from './Thread.tsx';
import { CancelButton, DropButton, ReopenButton, RetryButton } from './steering.tsx';

const BLOCKERS_SHOWN = 10;
const RETRIABLE: Why['code'][] = ['parked', 'set-aside', 'backoff', 'conflict', 'red-base'];
const NOT_CANCELLABLE: Why['code'][] = ['closed', 'claimed', 'parked', 'set-aside', 'not-work'];
/** The page itself does what the advice for these says to do at a terminal. */
const ON_THE_PAGE: Why['code'][] = ['running', 'waiting', 'review'];

function Reason({ bead, why: { code, summary, next } }: { bead: BeadDetail; why: Why }): ReactNode {
  const blockers = bead.dependsOn.filter(({ type, state }) => BLOCKING.includes(type) && state !== 'done');
  return (
    <Alert color={lookOf(bead).color} py="sm" role="status" aria-label="Why" className="written">
      {plain(summary)}
      {code === 'blocked' && blockers.length > 1 && (
        <>
          <Text size="sm" mt={4}>
            In all, it waits for {counted(blockers.length, 'bead')}:
          </Text>
          <List size="sm">
            {blockers.slice(0, BLOCKERS_SHOWN).map(({ id, title }) => (
              <List.Item key={id}>
                <BeadLink id={id}>{title}</BeadLink>
              </List.Item>
            ))}
            {blockers.length > BLOCKERS_SHOWN && <List.Item>and the rest under “Waits for”</List.Item>}
          </List>
        </>
      )}
      <Text size="sm" c="dimmed" mt={4}>
        {RETRIABLE.includes(code)
          ? `After a retry: ${costOfNext(bead.nextRun)}`
          : !ON_THE_PAGE.includes(code) && next}
      </Text>
    </Alert>
  );
}

function Details({ bead }: { bead: BeadDetail }): ReactNode {
  return (
    <Section title="Details" aside={<BeadBadge bead={bead} />}>
      <Facts
        facts={{
          Id: bead.id,
          Type: bead.issue_type,
          Priority: `P${bead.priority}`,
          Labels: bead.labels.length > 0 && (
            <Group gap={4}>
              <Labels labels={bead.labels} />
            </Group>
          ),
          Assignee: bead.assignee,
          Author: bead.created_by,
          Spent: bead.spent.tokens + bead.spent.dollars > 0 && cost(bead.spent),
          Created: <Ago time={bead.created_at} />,
          Closed: bead.closed_at && <Ago time={bead.closed_at} />,
        }}
      />
    </Section>
  );
}

function Texts({ bead }: { bead: BeadDetail }): ReactNode {
  const texts = {
    Description: bead.description,
    'Acceptance criteria': bead.acceptance_criteria,
    Design: bead.design,
    Notes: bead.notes,
  };
  return Object.entries(texts).map(
    ([title, text]) =>
      text && (
        <Section key={title} title={title}>
          <Words height={240}>{text}</Words>
        </Section>
      ),
  );
}

function Actions({ bead, why }: { bead: BeadDetail; why: Why }): ReactNode {
  const { id, version, state, dependsOn, dependents } = bead;
  const isParent = dependents.some(({ type }) => type === 'parent-child');
  return (
    <>
      {dependsOn.length + dependents.length > 0 && (
        <Button
          component={Link}
          href={withQuery('/graph', isParent ? { under: id } : { around: id })}
          variant="default"
          size="xs"
          leftSection={<Workflow size={14} />}
        >
          Graph
        </Button>
      )}
      {bead.hasChange && <ReviewLink id={id} isAwaited={why.code === 'review'} />}
      <EditButton id={id} />
      {!NOT_CANCELLABLE.includes(why.code) && <CancelButton of="bead" id={id} version={version} />}
      {state === 'done' ? <ReopenButton {...bead} /> : <DropButton {...bead} />}
      {RETRIABLE.includes(why.code) && <RetryButton {...bead} />}
    </>
  );
}

export function BeadPage({ id }: { id: string }): ReactNode {
  const query = useBead(id);
  const { data: why } = useApi<Why>(path`/api/beads/${id}/why`);
  return (
    <Page
      title={query.data?.title ?? id}
      aside={query.data && why && <Actions bead={query.data} why={why} />}
    >
      <Loaded query={query}>
        {(bead) => (
          <Grid gap="md">
            <Grid.Col span={{ base: 12, sm: 8, lg: 9 }} miw={0}>
              <Stack gap="md">
                {why && <Reason bead={bead} why={why} />}
                <Texts bead={bead} />
                <Thread bead={bead} />
                <BeadRuns id={id} />
              </Stack>
            </Grid.Col>
            <Grid.Col span={{ base: 12, sm: 4, lg: 3 }} miw={0}>
              <Stack gap="md">
                <Details bead={bead} />
                <Relations bead={bead} />
              </Stack>
            </Grid.Col>
          </Grid>
        )}
      </Loaded>
    </Page>
  );
}
