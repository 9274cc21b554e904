import { Button, Group, Paper, Stack, Textarea, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { Plan } from '../../schemas/plans.ts';
import { useAction } from '../client/action.ts';
import { useDraft } from '../client/draft.ts';
import { post, withQuery } from '../client/http.ts';
import { PressButton } from '../parts/PressButton.tsx';
import { counted } from '../parts/format.ts';
import { Page } from '../parts/layout.tsx';
import { Fault } from '../parts/states.tsx';
import { Preview } from './Preview.tsx';

const EXAMPLE = `## Phase 1: Storage (labels: dev)
- [ ] Choose a database (id: choose)
- [ ] Write the schema (after: choose)

## Phase 2: API (labels: dev; after: Phase 1)
- [ ] Serve the orders`;

export function PlanPage(): ReactNode {
  const [, navigate] = useLocation();
  const [{ text, name }, change, discard] = useDraft('plan', { text: '', name: '' });
  const typed = JSON.stringify({ text, name: name.trim() || undefined });
  const [settled] = useDebouncedValue(typed, 300);
  const isBlank = !text.trim();
  // The preview follows the text and not the ledger, so what is applied is what its user has read.
  const preview = useQuery({
    queryKey: ['/api/plan/preview', settled],
    queryFn: () => post<Plan>('/api/plan/preview', JSON.parse(settled) as object),
    enabled: !isBlank && typed === settled,
    placeholderData: keepPreviousData,
    staleTime: 'static',
    gcTime: 0,
    refetchInterval: false,
  });
  const plan = isBlank ? undefined : preview.data;
  const action = useAction<Plan>('/api/plan', {
    success: 'Applied the plan.',
    onConflict: () => void preview.refetch(),
    onSuccess({ beads }) {
      discard();
      navigate(withQuery('/graph', { around: beads[0]?.id }));
    },
  });
  const apply = (): void => {
    if (!plan) return;
    // If the reply is lost and the text is then edited, the name keeps its items from being added twice.
    change({ name: plan.name });
    action.run({ text, name: plan.name, expected: plan.version });
  };
  const fresh = plan?.beads.filter(({ fate }) => fate === 'new').length;
  return (
    <Page title="Plan">
      <Paper p="md">
        <Stack gap="sm">
          <Textarea
            label="Plan"
            description="Paste Markdown. Each checklist item becomes a bead, and nothing is added until you apply it."
            placeholder={EXAMPLE}
            autosize
            minRows={7}
            maxRows={10}
            spellCheck={false}
            styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
            value={text}
            onChange={({ target }) => change({ text: target.value })}
          />
          <Group align="end" gap="xs">
            <TextInput
              label="Name"
              description="Optional. Give a later version the same name, and it adds only what is new."
              mr="auto"
              value={name}
              onChange={({ target }) => change({ name: target.value })}
            />
            <Button variant="default" disabled={isBlank && !name} onClick={discard}>
              Discard
            </Button>
            <PressButton
              disabled={!plan || typed !== settled || preview.isPlaceholderData}
              isPending={action.isPending}
              onPress={apply}
            >
              {fresh ? `Apply: ${counted(fresh, 'new bead')}` : 'Apply'}
            </PressButton>
          </Group>
        </Stack>
      </Paper>
      {!isBlank && preview.error && <Fault>{preview.error.message}</Fault>}
      {plan && <Preview plan={plan} />}
    </Page>
  );
}
