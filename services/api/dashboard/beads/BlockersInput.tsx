import { TagsInput, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import type { Card } from '../../schemas/beads.ts';
import { idOf, useList } from '../client/queries.ts';

interface BlockersProps {
  ids: string[];
  error?: string;
  onChange: (ids: string[]) => void;
}

/** Takes ids with commas or spaces between them, and finds beads by the words of their titles. */
export function BlockersInput({ ids, error, onChange }: BlockersProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim().slice(0, 200), 150);
  const { data: found = [] } = useList<Card>('/api/beads', { search, limit: 6 }, idOf);
  return (
    <TagsInput
      label="Depends on"
      description="Beads that must close first. Give their ids, or search by title."
      data={search ? found.map(idOf) : []}
      filter={({ options }) => options}
      renderOption={({ option: { value } }) => (
        <Text size="sm" truncate>
          {found.find(({ id }) => id === value)?.title}{' '}
          <Text span size="xs" c="dimmed">
            {value}
          </Text>
        </Text>
      )}
      searchValue={typed}
      onSearchChange={setTyped}
      value={ids}
      error={error}
      onChange={(values) => onChange([...new Set(values.join().match(/[^\s,]+/g))])}
    />
  );
}
