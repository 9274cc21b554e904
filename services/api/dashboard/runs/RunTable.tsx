import { Anchor, Table, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { headline } from '../../../../shared/support/text.ts';
import type { Run } from '../../schemas/runs.ts';
import { path, withQuery } from '../client/http.ts';
import { Ago } from '../parts/Ago.tsx';
import { RunBadge } from '../parts/badges.tsx';
import { plain } from '../parts/written.tsx';
import { Length, usageOf } from './measures.tsx';

const hrefOf = ({ id, beadId }: Run): string =>
  beadId ? withQuery(path`/beads/${beadId}`, { run: id }) : path`/runs/${id}`;

export function RunTable({ runs }: { runs: Run[] }): ReactNode {
  return (
    <Table layout="fixed" verticalSpacing={6} highlightOnHover className="figure">
      <Table.Thead fz="xs" c="dimmed">
        <Table.Tr>
          <Table.Th>Work</Table.Th>
          <Table.Th w={110}>State</Table.Th>
          <Table.Th w={130} visibleFrom="sm">
            Role
          </Table.Th>
          <Table.Th w={190} visibleFrom="lg">
            Spend
          </Table.Th>
          <Table.Th w={80} visibleFrom="sm" ta="right">
            Time
          </Table.Th>
          <Table.Th w={110} visibleFrom="xs" ta="right">
            Began
          </Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {runs.map((run) => (
          <Table.Tr key={run.id}>
            <Table.Td>
              <Anchor
                component={Link}
                href={hrefOf(run)}
                size="sm"
                fw={500}
                c="inherit"
                display="block"
                truncate
              >
                {run.title ?? run.id}
              </Anchor>
              <Text size="xs" c="dimmed" truncate>
                {run.beadId ?? run.id}
                {run.attempt > 1 && ` · attempt ${run.attempt}`}
                {run.failure && ` · ${headline(plain(run.failure.message))}`}
              </Text>
            </Table.Td>
            <Table.Td>
              <RunBadge run={run} />
            </Table.Td>
            <Table.Td visibleFrom="sm">
              <Text size="sm" truncate>
                {run.role}
              </Text>
            </Table.Td>
            <Table.Td visibleFrom="lg" c="dimmed">
              {usageOf(run) ?? '–'}
            </Table.Td>
            <Table.Td visibleFrom="sm" ta="right">
              <Length run={run} />
            </Table.Td>
            <Table.Td visibleFrom="xs" ta="right" c="dimmed">
              <Ago time={run.createdAt} />
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
