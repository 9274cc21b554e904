// What a part of a page shows when it has no data, or not yet.
import { Alert, Button, Skeleton, Stack, Text, ThemeIcon } from '@mantine/core';
import { CircleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { List } from '../client/queries.ts';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} py="xl" px="md" ta="center">
      <ThemeIcon variant="light" color="gray" size={40} radius="xl" mb={4}>
        <Icon size={20} />
      </ThemeIcon>
      <Text size="sm" fw={600}>
        {title}
      </Text>
      <Text size="sm" c="dimmed" maw={400} mb={action ? 'xs' : 0}>
        {children}
      </Text>
      {action}
    </Stack>
  );
}

export function Fault({ children }: { children: ReactNode }): ReactNode {
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} className="written">
      {children}
    </Alert>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null };
  children: (data: T) => ReactNode;
}

/** Old data stays on show through an error, since the banner says how old it is. */
export function Loaded<T>({ query: { data, error }, children }: LoadedProps<T>): ReactNode {
  if (data !== undefined) return children(data);
  return error ? <Fault>{error.message}</Fault> : <Skeleton h={96} role="status" aria-label="Loading" />;
}

export function More({ list }: { list: Pick<List<unknown>, 'hasMore' | 'isGrowing' | 'grow'> }): ReactNode {
  if (!list.hasMore) return null;
  return (
    <Button variant="subtle" size="xs" fullWidth aria-busy={list.isGrowing} onClick={list.grow}>
      Show more
    </Button>
  );
}
