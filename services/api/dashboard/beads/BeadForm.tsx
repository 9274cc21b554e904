import {
  Button,
  Group,
  Input,
  SegmentedControl,
  Stack,
  TagsInput,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';
import type { ReactNode } from 'react';
import type { NextRun } from '../../../../shared/reports/schemas.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import type { Action } from '../client/action.ts';
import { withQuery } from '../client/http.ts';
import { useApi, useStatus } from '../client/queries.ts';
import { PressButton } from '../parts/PressButton.tsx';
import { costOfNext } from '../parts/spending.ts';

const PRIORITIES = [0, 1, 2, 3, 4].map((value) => ({ value, label: `P${value}` }));

export type Fields = Required<Pick<BeadDetail, 'title' | 'description' | 'labels' | 'priority'>>;

export const BLANK_FIELDS: Fields = { title: '', description: '', labels: [], priority: 2 };

export function fieldsOf({
  title,
  description = '',
  labels,
  priority,
}: Omit<Fields, 'description'> & Partial<Fields>): Fields {
  return { title, description, labels, priority };
}

/** Those of the fields that differ from what the bead has. */
export function changesTo(bead: BeadDetail, fields: Fields): Partial<Fields> {
  const present = fieldsOf(bead);
  return Object.fromEntries(
    Object.entries(fields).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(present[name as keyof Fields]),
    ),
  );
}

interface BeadFormProps {
  fields: Fields;
  onChange: (change: Partial<Fields>) => void;
  action: Action;
  verb: string;
  onSend: () => void;
  onDiscard: () => void;
  /** More fields. */
  children?: ReactNode;
}

export function BeadForm({
  fields,
  onChange,
  action,
  verb,
  onSend,
  onDiscard,
  children,
}: BeadFormProps): ReactNode {
  const known = new Set(useStatus().data?.roles.flatMap((role) => role.labels));
  const { data: next } = useApi<{ nextRun?: NextRun }>(
    withQuery('/api/next-run', { labels: fields.labels.join() }),
  );
  return (
    <Stack component="form" gap="sm">
      <TextInput
        label="Title"
        required
        data-autofocus
        value={fields.title}
        error={action.errorOn('title')}
        onChange={({ target }) => onChange({ title: target.value })}
      />
      <Textarea
        label="Description"
        description="The agent reads this. Say what done looks like."
        autosize
        minRows={4}
        maxRows={12}
        value={fields.description}
        error={action.errorOn('description')}
        onChange={({ target }) => onChange({ description: target.value })}
      />
      <TagsInput
        label="Labels"
        description="They choose the role. With none, eng-mgr triages the bead."
        data={[...known]}
        value={fields.labels}
        error={action.errorOn('labels')}
        onChange={(labels) => onChange({ labels })}
      />
      {children}
      <Input.Wrapper label="Priority" labelElement="div" description="P0 goes first.">
        <SegmentedControl
          mt={4}
          aria-label="Priority"
          data={PRIORITIES}
          value={fields.priority}
          onChange={(priority) => onChange({ priority })}
        />
      </Input.Wrapper>
      {/* It has room for two lines, so that no button moves under the pointer when the labels change. */}
      <Text size="xs" c="dimmed" mih="2lh" role="status">
        {next && costOfNext(next.nextRun)}
      </Text>
      <Group justify="end" gap="xs">
        <Button variant="default" onClick={onDiscard}>
          Discard
        </Button>
        <PressButton type="submit" isPending={action.isPending} onPress={onSend}>
          {verb}
        </PressButton>
      </Group>
    </Stack>
  );
}
