import { Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Card } from '../../schemas/beads.ts';
import { path } from '../client/http.ts';
import { BeadBadge, Labels, lookOf, STATES } from '../parts/badges.tsx';

const LABELS_SHOWN = 3;

interface BeadCardProps {
  bead: Card;
  /** Where no column says it already. */
  withState?: boolean;
}

export function BeadCard({ bead, withState }: BeadCardProps): ReactNode {
  const { id, title, priority, labels, assignee, state } = bead;
  return (
    <Paper component={Link} href={path`/beads/${id}`} className="linked" px="sm" py="xs">
      <Group gap={6} wrap="nowrap" h={20}>
        <Text size="xs" c="dimmed" ff="monospace" truncate mr="auto">
          {id}
        </Text>
        {(withState || lookOf(bead) !== STATES[state]) && <BeadBadge bead={bead} />}
        <Text size="xs" fw={priority < 2 ? 650 : 400} c={priority === 0 ? 'red' : 'dimmed'} flex="none">
          P{priority}
        </Text>
      </Group>
      <Text size="sm" fw={500} lineClamp={2} title={title}>
        {title}
      </Text>
      {(labels.length > 0 || assignee) && (
        <Group gap={4} mt={6} wrap="nowrap">
          <Labels labels={labels.slice(0, LABELS_SHOWN)} />
          <Text size="xs" c="dimmed" truncate ml="auto">
            {assignee}
          </Text>
        </Group>
      )}
    </Paper>
  );
}
