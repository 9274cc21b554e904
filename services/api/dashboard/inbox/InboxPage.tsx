import { Divider, Paper, Stack, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Inbox as InboxIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Inbox, InboxItem } from '../../../../shared/reports/inbox-schemas.ts';
import { get, withQuery } from '../client/http.ts';
import { MAX_PAGE } from '../client/queries.ts';
import { count } from '../parts/format.ts';
import { Page, Section } from '../parts/layout.tsx';
import { Empty, Loaded, More } from '../parts/states.tsx';
import { KINDS } from './entries.tsx';

const STEP = 20;

const keyOf = (item: InboxItem): string =>
  'beadId' in item ? item.beadId : 'role' in item ? item.role : `${item.repo} ${item.branch}`;

export function InboxPage(): ReactNode {
  const [limit, setLimit] = useState(STEP);
  const url = withQuery('/api/inbox', { limit });
  const query = useQuery({
    queryKey: [url],
    queryFn: () => get<Inbox>(url),
    placeholderData: keepPreviousData,
  });
  const growth = {
    isGrowing: query.isPlaceholderData,
    grow: () => setLimit(Math.min(MAX_PAGE, limit + STEP)),
  };
  const trays = ({ items, counts }: Inbox): ReactNode =>
    Object.entries(KINDS).map(([kind, { title, Entry }]) => {
      const shown = items.filter((item) => item.kind === kind);
      const total = counts[kind as InboxItem['kind']];
      const Shown = Entry as (item: InboxItem) => ReactNode;
      const tally = (
        <Text size="sm" c="dimmed">
          {shown.length < total && `${count(shown.length)} of `}
          {count(total)}
        </Text>
      );
      return (
        total > 0 && (
          <Section key={kind} title={title} aside={tally}>
            <Stack gap="md">
              {shown.map((item) => (
                <Stack key={keyOf(item)} component="article" gap="xs">
                  <Divider />
                  <Shown {...item} />
                </Stack>
              ))}
              <More list={{ ...growth, hasMore: shown.length < Math.min(MAX_PAGE, total) }} />
            </Stack>
          </Section>
        )
      );
    });
  return (
    <Page title="Inbox">
      <Loaded query={query}>
        {(inbox) =>
          inbox.total > 0 ? (
            trays(inbox)
          ) : (
            <Paper>
              <Empty icon={InboxIcon} title="Nothing needs you">
                Questions and changes to review show here, and so does any bead, role or branch that cannot go
                on without you.
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}
