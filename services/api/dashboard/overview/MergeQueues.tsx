import { Alert, Group, Stack, Table, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { QueuedBead, QueueStatus } from '../../../../shared/reports/landing-schemas.ts';
import { useList } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';
import { BeadLink } from '../parts/BeadLink.tsx';
import { Mark, type Look } from '../parts/badges.tsx';
import { count } from '../parts/format.ts';
import { Section } from '../parts/layout.tsx';
import { Loaded, More } from '../parts/states.tsx';
import { Failure } from '../parts/written.tsx';

const TIPS: Record<QueueStatus['tip'], Look> = {
  green: { label: 'Passes', color: 'teal' },
  red: { label: 'Fails its check', color: 'red' },
  unchecked: { label: 'Not checked', color: 'gray' },
};

const STATES: Record<QueuedBead['state'], Look> = {
  waiting: { label: 'Waiting', color: 'gray' },
  checking: { label: 'Checking', color: 'violet' },
  suspect: { label: 'Batch failed', color: 'yellow' },
  doubted: { label: 'Rechecking', color: 'yellow' },
  kept: { label: 'Kept', color: 'red' },
  behind: { label: 'Behind a conflict', color: 'gray' },
  review: { label: 'In review', color: 'yellow' },
  delivering: { label: 'Pull request', color: 'grape' },
  landing: { label: 'Landing', color: 'teal' },
};

function Branch({ queue: { branch, base, tip, problem, submissions } }: { queue: QueueStatus }): ReactNode {
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <Text size="sm" fw={600} className="written">
          {branch}
        </Text>
        <Mark {...TIPS[tip]} />
        <Text size="sm" c="dimmed">
          {base && `${count(base.ahead)} ahead of ${base.name}, ${count(base.behind)} behind · `}
          {count(submissions)} queued
        </Text>
      </Group>
      {problem && (
        <Alert color="red" py="xs" role="status">
          <Failure>{problem}</Failure>
        </Alert>
      )}
    </Stack>
  );
}

function Queued(): ReactNode {
  const list = useList<QueuedBead>('/api/landing', { limit: 10 }, ({ runId }) => runId);
  return (
    <>
      <Loaded query={list}>
        {(beads) => (
          <Table aria-label="Queued beads">
            <Table.Tbody>
              {beads.map(({ runId, beadId, title, state, submittedAt }) => (
                <Table.Tr key={runId}>
                  <Table.Td w="100%" px={0}>
                    <BeadLink id={beadId}>{title}</BeadLink>
                  </Table.Td>
                  <Table.Td pr={0} ta="right">
                    <Mark {...STATES[state]} />
                  </Table.Td>
                  <Table.Td visibleFrom="xs" pr={0} ta="right">
                    <Ago time={submittedAt} />
                  </Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        )}
      </Loaded>
      <More list={list} />
    </>
  );
}

export function MergeQueues({ queues }: { queues: QueueStatus[] }): ReactNode {
  if (queues.length === 0) return null;
  return (
    <Section title="Merge queue">
      <Stack gap="sm">
        {queues.map((queue) => (
          <Branch key={`${queue.repo} ${queue.branch}`} queue={queue} />
        ))}
        {queues.some(({ submissions }) => submissions > 0) && <Queued />}
      </Stack>
    </Section>
  );
}
