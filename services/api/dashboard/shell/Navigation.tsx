import { Badge, NavLink, Text } from '@mantine/core';
import {
  BookOpen,
  Columns3,
  Gauge,
  Inbox,
  Layers,
  ListChecks,
  LogOut,
  SquareTerminal,
  Workflow,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { post, ticket } from '../client/http.ts';
import { queryClient, useStatus } from '../client/queries.ts';
import { count } from '../parts/format.ts';

const PAGES = [
  { href: '/', label: 'Overview', icon: Gauge },
  { href: '/inbox', label: 'Inbox', icon: Inbox },
  { href: '/beads', label: 'Board', icon: Columns3 },
  { href: '/graph', label: 'Graph', icon: Workflow },
  { href: '/plan', label: 'Plan', icon: ListChecks },
  { href: '/runs', label: 'Runs', icon: SquareTerminal },
];
const ELSEWHERE = [
  { href: '/jobs', label: 'Raw jobs', icon: Layers },
  { href: '/docs', label: 'API reference', icon: BookOpen },
];

/** The browser forgets its ticket and its drafts even if Rouse cannot be told. */
async function logOut(): Promise<void> {
  const told = post('/api/logout');
  ticket.set(null);
  sessionStorage.clear();
  queryClient.clear();
  await told.catch(() => undefined);
}

export function Navigation(): ReactNode {
  const [location] = useLocation();
  const { data: status } = useStatus();
  const waiting = status?.inbox ?? 0;
  const section = `/${location.split('/')[1] ?? ''}`;
  return (
    <>
      {PAGES.map(({ href, label, icon: Icon }) => (
        <NavLink
          key={href}
          component={Link}
          href={href}
          label={label}
          bdrs="md"
          fw={500}
          aria-current={href === section ? 'page' : undefined}
          leftSection={<Icon size={16} />}
          rightSection={href === '/inbox' && waiting > 0 && <Badge color="orange">{count(waiting)}</Badge>}
        />
      ))}
      {ELSEWHERE.map(({ href, label, icon: Icon }, index) => (
        <NavLink
          key={href}
          href={href}
          label={label}
          bdrs="md"
          c="dimmed"
          mt={index === 0 ? 'auto' : 0}
          leftSection={<Icon size={16} />}
        />
      ))}
      <NavLink
        component="button"
        label="Log out"
        bdrs="md"
        c="dimmed"
        leftSection={<LogOut size={16} />}
        onClick={() => void logOut()}
      />
      <Text size="xs" c="dimmed" px="sm" py="xs" title={status?.ledger.dir}>
        {status?.ledger.kind === 'bd' ? `bd ${status.ledger.bdVersion ?? ''}` : status && 'Embedded ledger'}
      </Text>
    </>
  );
}
