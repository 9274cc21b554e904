import {
  Button,
  Group,
  Input,
  Modal,
  SegmentedControl,
  Stack,
  TagsInput,
  Textarea,
  TextInput,
} from '@mantine/core';
import { randomId, useSetState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { createContext, use, useMemo, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { Card, NewBead as Draft } from '../../schemas/beads.ts';
import { ApiError, path, post } from '../client/http.ts';
import { useStatus } from '../client/queries.ts';
import { Fault } from '../parts/states.tsx';

const BLANK: Required<Draft> = { title: '', description: '', labels: [], priority: 2, dependsOn: [] };
const PRIORITIES = [0, 1, 2, 3, 4].map((value) => ({ value, label: `P${value}` }));

export const OpenNewBead = createContext<() => void>(() => undefined);

export function NewBeadButton(): ReactNode {
  return (
    <Button size="xs" onClick={use(OpenNewBead)}>
      Create a bead
    </Button>
  );
}

/** The draft outlives the dialog, so that a slip of the Escape key loses nothing. */
export function NewBead({ opened, onClose }: { opened: boolean; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [draft, change] = useSetState(BLANK);
  // Sending the same draft again, after an answer was lost, makes no second bead.
  const key = useMemo(() => randomId(`${Date.now()}-`), [draft]);
  const create = useMutation({
    mutationFn: () =>
      post<Card>(
        '/api/beads',
        { ...draft, description: draft.description || undefined },
        { 'idempotency-key': key },
      ),
    onSuccess({ id }) {
      change(BLANK);
      onClose();
      navigate(path`/beads/${id}`);
    },
  });
  const field = create.error instanceof ApiError ? create.error.problem.field?.split('.')[0] : undefined;
  const errorOn = (name: keyof Draft): string | undefined =>
    field === name ? create.error?.message : undefined;
  const labels = useStatus().data?.roles.flatMap((role) => role.labels);
  return (
    <Modal
      opened={opened}
      onClose={onClose}
      title="New bead"
      size="lg"
      closeButtonProps={{ 'aria-label': 'Close' }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          create.mutate();
        }}
      >
        <Stack gap="sm">
          <TextInput
            label="Title"
            required
            data-autofocus
            value={draft.title}
            error={errorOn('title')}
            onChange={({ target }) => change({ title: target.value })}
          />
          <Textarea
            label="Description"
            description="The agent reads this. Say what done looks like."
            autosize
            minRows={4}
            maxRows={12}
            value={draft.description}
            error={errorOn('description')}
            onChange={({ target }) => change({ description: target.value })}
          />
          <TagsInput
            label="Labels"
            description="They choose the role. With none, eng-mgr triages the bead."
            data={labels}
            openOnFocus={false}
            value={draft.labels}
            error={errorOn('labels')}
            onChange={(value) => change({ labels: value })}
          />
          <TagsInput
            label="Depends on"
            description="The ids of beads that must close first."
            splitChars={[',', ' ']}
            value={draft.dependsOn}
            error={errorOn('dependsOn')}
            onChange={(dependsOn) => change({ dependsOn })}
          />
          <Input.Wrapper label="Priority" labelElement="div" description="P0 goes first.">
            <SegmentedControl
              mt={4}
              aria-label="Priority"
              data={PRIORITIES}
              value={draft.priority}
              onChange={(priority) => change({ priority })}
            />
          </Input.Wrapper>
          {create.error && !(field && field in BLANK) && <Fault>{create.error.message}</Fault>}
          <Group justify="end">
            <Button type="submit" loading={create.isPending}>
              Create
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
