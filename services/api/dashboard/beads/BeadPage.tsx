import { Alert, Button, Grid, Group, Spoiler, Stack, Text } from '@mantine/core';
import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Why } from '../../../../shared/reports/why.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import { path, withQuery } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';
import { CancelButton, RetryButton } from '../parts/actions.tsx';
import { BeadBadge, Labels, lookOf } from '../parts/badges.tsx';
import { Facts, Page, Section } from '../parts/layout.tsx';
import { Loaded } from '../parts/states.tsx';
import { ReviewLink } from '../review/ReviewLink.tsx';
import { BeadRuns } from './BeadRuns.tsx';
import { Relations } from './Relations.tsx';
import { Thread } from './Thread.tsx';

const RETRIABLE: Why['code'][] = ['parked', 'set-aside', 'backoff', 'conflict'];
const NOT_CANCELLABLE: Why['code'][] = ['closed', 'claimed', 'parked', 'set-aside', 'not-work'];
/** The page itself does what the advice for these says to do at a terminal. */
const ON_THE_PAGE: Why['code'][] = ['running', 'waiting', 'review', ...RETRIABLE];

function Reason({ bead, why }: { bead: BeadDetail; why: Why }): ReactNode {
  return (
    <Alert color={lookOf(bead).color} py="sm" role="status" aria-label="Why" className="written">
      {why.summary}
      {why.next && !ON_THE_PAGE.includes(why.code) && (
        <Text size="sm" c="dimmed" mt={4}>
          {why.next}
        </Text>
      )}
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
          Created: <Ago time={bead.created_at} />,
          Closed: bead.closed_at && <Ago time={bead.closed_at} />,
        }}
      />
    </Section>
  );
}

function Actions({ bead, why }: { bead: BeadDetail; why: Why }): ReactNode {
  const { id, dependsOn, dependents } = bead;
  return (
    <>
      {dependsOn.length + dependents.length > 0 && (
        <Button
          component={Link}
          href={withQuery('/graph', { around: id })}
          variant="default"
          size="xs"
          leftSection={<Workflow size={14} />}
        >
          Graph
        </Button>
      )}
      {bead.hasChange && <ReviewLink id={id} isAwaited={why.code === 'review'} />}
      {!NOT_CANCELLABLE.includes(why.code) && <CancelButton of="bead" id={id} />}
      {(RETRIABLE.includes(why.code) || why.code === 'red-base') && <RetryButton id={id} />}
    </>
  );
}

export function BeadPage({ id }: { id: string }): ReactNode {
  const query = useApi<BeadDetail>(path`/api/beads/${id}`);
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
                {bead.description && (
                  <Section title="Description">
                    <Spoiler
                      maxHeight={240}
                      showLabel="Show all"
                      hideLabel="Show less"
                      fz="sm"
                      className="written"
                    >
                      {bead.description}
                    </Spoiler>
                  </Section>
                )}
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
