import {
  ColorSwatch,
  Group,
  Paper,
  SegmentedControl,
  Select,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
  Title,
} from '@mantine/core';
import { useDebouncedValue, useMediaQuery } from '@mantine/hooks';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Status } from '../../../../shared/reports/schemas.ts';
import type { Card } from '../../schemas/beads.ts';
import { useParam } from '../client/address.ts';
import { idOf, useList, useStatus } from '../client/queries.ts';
import { STATES } from '../parts/badges.tsx';
import { count } from '../parts/format.ts';
import { Page } from '../parts/layout.tsx';
import { Loaded, More } from '../parts/states.tsx';
import { BeadCard } from './BeadCard.tsx';
import { NoBeads } from './NoBeads.tsx';

const IN_ORDER = ['blocked', 'ready', 'claimed', 'done', 'other'] as const;

interface Filter {
  label: string | null;
  search: string | null;
}

function Column({
  state,
  total,
  filter,
}: {
  state: Card['state'];
  total?: number;
  filter: Filter;
}): ReactNode {
  const list = useList<Card>('/api/beads', { state, limit: 25, ...filter }, idOf);
  const { label, color } = STATES[state];
  return (
    <Stack component="section" aria-label={label} gap="xs" miw={0}>
      <Group gap="xs" px={4}>
        <ColorSwatch size={8} color={`var(--mantine-color-${color}-6)`} withShadow={false} />
        <Title order={2} fz="sm">
          {label}
        </Title>
        <Text size="sm" c="dimmed" className="figure">
          {total === undefined ? `${list.data?.length ?? ''}${list.hasMore ? '+' : ''}` : count(total)}
        </Text>
      </Group>
      <Loaded query={list}>
        {(beads) =>
          beads.length > 0 ? (
            beads.map((bead) => <BeadCard key={bead.id} bead={bead} />)
          ) : (
            <Paper p="lg" ta="center" c="dimmed" bg="none" style={{ borderStyle: 'dashed' }}>
              {filter.label || filter.search ? 'No match' : 'None'}
            </Paper>
          )
        }
      </Loaded>
      <More list={list} />
    </Stack>
  );
}

/** A narrow screen shows one column at a time. */
function Columns({ status, filter }: { status: Status; filter: Filter }): ReactNode {
  const isWide = useMediaQuery('(min-width: 48em)', true, { getInitialValueInEffect: false });
  const [asked, choose] = useParam('column');
  const states = IN_ORDER.filter((state) => state !== 'other' || status.counts.other > 0);
  const chosen = states.find((state) => state === asked) ?? 'ready';
  const counts = filter.label ? status.labels[filter.label] : status.counts;
  const shown = isWide ? states : [chosen];
  const choices = states.map((value) => ({ value, label: STATES[value].label }));
  return (
    <>
      {!isWide && (
        <SegmentedControl size="xs" aria-label="Column" data={choices} value={chosen} onChange={choose} />
      )}
      <SimpleGrid cols={shown.length} spacing="sm">
        {shown.map((state) => (
          <Column
            key={state}
            state={state}
            filter={filter}
            total={filter.search ? undefined : counts?.[state]}
          />
        ))}
      </SimpleGrid>
    </>
  );
}

export function Board(): ReactNode {
  const query = useStatus();
  const labels = Object.keys(query.data?.labels ?? {}).sort();
  const [asked, setLabel] = useParam('label');
  // A label is the same in any letter case, and the status counts it under one spelling.
  const label = labels.find((each) => each.toLowerCase() === asked?.toLowerCase()) ?? asked;
  const [typed, setTyped] = useParam('search');
  const [search] = useDebouncedValue(typed?.trim() ?? null, 200);
  const filters = (
    <>
      <TextInput
        type="search"
        aria-label="Search"
        placeholder="Title or id"
        w={{ base: 200, sm: 260 }}
        maxLength={200}
        leftSection={<Search size={14} />}
        value={typed ?? ''}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Select
        aria-label="Label"
        placeholder="Any label"
        w={140}
        searchable
        clearable
        limit={100}
        data={label && !labels.includes(label) ? [label, ...labels] : labels}
        value={label}
        onChange={setLabel}
      />
    </>
  );
  return (
    <Page title="Board" aside={query.data?.counts.total ? filters : undefined}>
      <Loaded query={query}>
        {(status) =>
          status.counts.total > 0 ? <Columns status={status} filter={{ label, search }} /> : <NoBeads />
        }
      </Loaded>
    </Page>
  );
}
