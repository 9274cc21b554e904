import { Badge, Box, Divider, Grid, Group, Progress, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { dollarsText } from '../../../../shared/domain/spend.ts';
import type { RoleStatus, Status } from '../../../../shared/reports/schemas.ts';
import type { Depths } from '../../schemas/fleet.ts';
import { useApi } from '../client/queries.ts';
import { cost, count, counted, short } from '../parts/format.ts';
import { Section } from '../parts/layout.tsx';
import { EveryRoleButton, PauseReason, RoleButton } from './role-actions.tsx';

function conditionOf({ pause, replicas, running, checking }: RoleStatus): [label: string, color: string] {
  if (pause) return ['Paused', pause.kind === 'fault' ? 'red' : 'yellow'];
  if (replicas === 0) return ['No worker', 'red'];
  if (running > 0) return ['Working', 'violet'];
  return checking > 0 ? ['Checking', 'violet'] : ['Idle', 'gray'];
}

interface MeasureProps {
  note: string; /** Twelfths of a narrow screen. */
  width: number;
  children: ReactNode;
}

function Measure({ note, width, children }: MeasureProps): ReactNode {
  return (
    <Grid.Col span={{ base: width, sm: width * 0.6 }} order={{ base: 3, sm: 1 }} className="figure">
      <Text size="sm" component="div">
        {children}
      </Text>
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    </Grid.Col>
  );
}

function RoleRow({ role, queued }: { role: RoleStatus; queued: number | undefined }): ReactNode {
  const { role: name, runner, pause, running, slots, replicas, ready, today, counted: spent, budget } = role;
  const hasFreshBudget = spent.runs < today.runs;
  const [condition, color] = conditionOf(role);
  const outOf = (limit: number | undefined, show: (value: number) => string): string =>
    limit === undefined ? '' : ` of ${show(limit)}`;
  const spend = `${short(spent.tokens)}${outOf(budget.tokens, short)} tokens · ${cost(spent)}${outOf(budget.dollars, dollarsText)}${hasFreshBudget ? `; ${cost(today)} in all today` : ''}`;
  return (
    <Box role="group" aria-label={name}>
      <Divider my="xs" />
      <Grid gap="xs">
        <Grid.Col span={{ base: 8, sm: 3 }} order={1}>
          <Group gap="xs" wrap="nowrap">
            <Text size="sm" fw={600} truncate>
              {name}
            </Text>
            <Badge color={color} flex="none">
              {condition}
            </Badge>
          </Group>
          <Text size="xs" c="dimmed" truncate title={role.sandbox?.gaps.join(' ')}>
            {[runner, role.sandbox?.state, role.labels.join(', ')].filter(Boolean).join(' · ')}
          </Text>
        </Grid.Col>
        <Measure width={3.5} note={counted(replicas, 'replica')}>
          <Group gap="xs" wrap="nowrap">
            {`${running} of ${slots} busy`}
            <Progress
              value={slots && (100 * running) / slots}
              color="violet"
              size="sm"
              w={56}
              visibleFrom="lg"
              aria-hidden
            />
          </Group>
        </Measure>
        <Measure width={3} note={queued === undefined ? 'queue unknown' : `${count(queued)} queued`}>
          {count(ready)} ready
        </Measure>
        <Measure width={5.5} note={spend}>
          {budget.runs === undefined
            ? counted(spent.runs, 'run')
            : `${count(spent.runs)} of ${counted(budget.runs, 'run')}`}{' '}
          {hasFreshBudget ? 'since its new budget' : 'today'}
        </Measure>
        <Grid.Col span={{ base: 4, sm: 1.8 }} order={2} ta="right">
          <RoleButton {...role} />
        </Grid.Col>
      </Grid>
      {pause && (
        <Text
          component="div"
          size="xs"
          mt={6}
          px="xs"
          py={4}
          bdrs="sm"
          bg={`var(--mantine-color-${color}-light)`}
          className="written"
        >
          <PauseReason {...role} />
        </Text>
      )}
    </Box>
  );
}

export function Roles({ status }: { status: Status }): ReactNode {
  const { data: depths } = useApi<Depths>('/api/queues');
  const queued = new Map(depths?.error ? [] : depths?.items.map(({ role, waiting }) => [role, waiting]));
  return (
    <Section title="Roles" aside={<EveryRoleButton {...status} />}>
      {status.roles.map((role) => (
        <RoleRow key={role.role} role={role} queued={queued.get(role.role)} />
      ))}
    </Section>
  );
}
