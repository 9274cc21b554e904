import { Alert, Badge, Code, Stack, Text } from '@mantine/core';
import { Check, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { BeadChange } from '../../../../shared/reports/review-schemas.ts';
import { routeOf } from '../beads/steering.tsx';
import { path } from '../client/http.ts';
import { useApi, useBead } from '../client/queries.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { ActionButton, ConfirmButton, TextForm } from '../parts/actions.tsx';
import { cost, counted, short } from '../parts/format.ts';
import { Facts, Page, Section } from '../parts/layout.tsx';
import { costOfNext } from '../parts/spending.ts';
import { Loaded } from '../parts/states.tsx';
import { Failure, Output } from '../parts/written.tsx';
import { ChangedFiles } from './ChangedFiles.tsx';

const STATES: Record<BeadChange['state'], [label: string, color: string]> = {
  review: ['Waits for review', 'yellow'],
  queued: ['Landing', 'cyan'],
  landed: ['Landed', 'teal'],
  reverting: ['Reverting', 'orange'],
  reverted: ['Reverted', 'orange'],
  unmerged: ['Not merged', 'gray'],
};

function CheckResult({ check }: Pick<BeadChange, 'check'>): ReactNode {
  if (!check) return 'None has run';
  return (
    <Stack gap={4} className="written">
      {check.summary}
      {check.output && <Output>{check.output}</Output>}
    </Stack>
  );
}

function Summary({ change }: { change: BeadChange }): ReactNode {
  const { beadId, commit, state, summary, check, approval, spend } = change;
  const [label, color] = STATES[state];
  return (
    <Section title="Change" aside={<Badge color={color}>{label}</Badge>}>
      <Facts
        facts={{
          Bead: <BeadLink id={beadId} />,
          Commit: <Code>{commit.slice(0, 12)}</Code>,
          Summary: summary && <span className="written">{summary}</span>,
          Check: <CheckResult check={check} />,
          Cost:
            spend.tokens + spend.dollars > 0
              ? `${cost(spend)} · ${short(spend.tokens)} tokens`
              : 'None reported',
          'Approved by': approval?.by,
        }}
      />
    </Section>
  );
}

function Decision({ change: { beadId, commit, state, version } }: { change: BeadChange }): ReactNode {
  const { data: bead } = useBead(beadId);
  // The work of a split or reopened bead has landed too, but cannot be reverted until the bead is closed.
  const canRevert = state === 'landed' && bead?.state === 'done';
  if (state !== 'review' && !canRevert) return null;
  const yes =
    state === 'review' ? (
      <ActionButton
        url={routeOf(beadId, 'approve')}
        version={version}
        body={{ commit }}
        label="Approve"
        success={`Approved ${beadId}.`}
        icon={Check}
        variant="filled"
        size="sm"
      />
    ) : (
      <ConfirmButton
        url={routeOf(beadId, 'revert')}
        version={version}
        success={`The revert of ${beadId} is in the merge queue.`}
        icon={Undo2}
        label="Revert"
        question={`Revert ${beadId}?`}
        consent="Revert it"
        color="red"
      >
        Its commit is taken out if the check passes without it. The bead is then parked.
      </ConfirmButton>
    );
  return (
    <Section title="Your decision" aside={yes}>
      <TextForm
        name={`reject ${beadId}`}
        label={state === 'review' ? 'What should change' : 'Revert it, and ask for this instead'}
        version={version}
        verbs={[
          { url: routeOf(beadId, 'reject'), label: 'Reject', success: `${beadId} goes back to its agent.` },
        ]}
        note={bead && costOfNext(bead.nextRun)}
      />
    </Section>
  );
}

function Review({ change }: { change: BeadChange }): ReactNode {
  const { state, reason, files, incomplete, base, commit } = change;
  const [first] = useState(commit);
  return (
    <Stack gap="md">
      {first !== commit && (
        <Alert color="orange" py="xs" role="alert">
          The agent has made a new commit since you opened this page. What follows is the new one.
        </Alert>
      )}
      {reason && (
        <Alert color={STATES[state][1]} py="xs" role="status">
          <Failure>{reason}</Failure>
        </Alert>
      )}
      <Summary change={change} />
      <Section title={counted(files.length, 'file')}>
        {incomplete && (
          <Text size="sm" mb="xs">
            This is not the whole change. For that:{' '}
            <Code>
              git diff {base.slice(0, 12)} {commit.slice(0, 12)}
            </Code>
          </Text>
        )}
        <ChangedFiles key={commit} files={files} />
      </Section>
      <Decision change={change} />
    </Stack>
  );
}

export function ReviewPage({ id }: { id: string }): ReactNode {
  const query = useApi<BeadChange>(path`/api/beads/${id}/diff`);
  return (
    <Page title={query.data?.title ?? id}>
      <Loaded query={query}>{(change) => <Review change={change} />}</Loaded>
    </Page>
  );
}
