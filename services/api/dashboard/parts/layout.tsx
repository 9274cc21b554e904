import { Group, Paper, Stack, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Fragment, type ReactNode } from 'react';

interface Titled {
  title: string;
  /** Controls beside the title. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Page({ title, aside, children }: Titled): ReactNode {
  useDocumentTitle(`${title} · Rouse`);
  return (
    <Stack gap="md" maw={1400} mx="auto">
      <Group justify="space-between" gap="sm" mih={36}>
        <Title order={1} className="written">
          {title}
        </Title>
        <Group gap="xs">{aside}</Group>
      </Group>
      {children}
    </Stack>
  );
}

export function Section({ title, aside, children }: Titled): ReactNode {
  return (
    <Paper component="section" aria-label={title} p="md" miw={0}>
      <Group justify="space-between" gap="xs" mb="sm">
        <Title order={2}>{title}</Title>
        {aside}
      </Group>
      {children}
    </Paper>
  );
}

/** Names and values. A value that is empty is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
