// What a person can do to a bead, wherever it is shown.
import { Text, Textarea } from '@mantine/core';
import { CircleStop, RotateCcw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Dropping, NextRun } from '../../../../shared/reports/schemas.ts';
import { useDraft } from '../client/draft.ts';
import { path } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { ActionButton, ConfirmButton, TextForm } from '../parts/actions.tsx';
import { count, counted } from '../parts/format.ts';
import { costOfNext } from '../parts/spending.ts';
import { Loaded } from '../parts/states.tsx';

const IDS_SHOWN = 8;

/** A bead as its user sees it. */
interface Seen {
  id: string;
  version: string;
  nextRun?: NextRun;
}

export const routeOf = (id: string, verb: string): string => path`/api/beads/${id}/${verb}`;

export function RetryButton({ id, version }: Seen): ReactNode {
  return (
    <ActionButton
      url={routeOf(id, 'retry')}
      version={version}
      label="Retry"
      success={`${id} will be tried again.`}
      icon={RotateCcw}
      variant="filled"
    />
  );
}

export function CancelButton({
  of,
  id,
  version,
}: {
  of: 'bead' | 'run';
  id: string;
  version?: string;
}): ReactNode {
  return (
    <ConfirmButton
      url={path`/api/${of}s/${id}/cancel`}
      version={version}
      label="Cancel"
      success={`Cancelled ${id}.`}
      icon={CircleStop}
      question={`Cancel ${id}?`}
      consent={`Cancel the ${of}`}
      color="red"
    >
      A running agent is stopped and its work is kept. The bead and any children stay parked until you retry
      it.
    </ConfirmButton>
  );
}

export function ReopenButton({ id, version, nextRun }: Seen): ReactNode {
  const [{ text }, change, discard] = useDraft(`reopen ${id}`, { text: '' });
  return (
    <ConfirmButton
      url={routeOf(id, 'reopen')}
      version={version}
      body={{ text: text.trim() || undefined }}
      label="Reopen"
      success={`Reopened ${id}.`}
      icon={RotateCcw}
      question={`Reopen ${id}?`}
      consent="Reopen the bead"
      onDone={discard}
    >
      <Text size="sm">It becomes work again. {costOfNext(nextRun)}</Text>
      <Textarea
        label="What is left to do"
        description="The agent reads this. You may leave it empty."
        autosize
        minRows={2}
        maxRows={10}
        value={text}
        onChange={({ target }) => change({ text: target.value })}
      />
    </ConfirmButton>
  );
}

function Affected({ ids, children }: { ids: string[]; children: string }): ReactNode {
  if (ids.length === 0) return null;
  const more = ids.length > IDS_SHOWN ? ` and ${count(ids.length - IDS_SHOWN)} more` : '';
  return (
    <Text size="sm">
      {counted(ids.length, 'bead')} {children}: {ids.slice(0, IDS_SHOWN).join(', ')}
      {more}.
    </Text>
  );
}

function Consequences({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useApi<Dropping>(routeOf(id, 'drop'))}>
      {({ dropped, parked, left }) => (
        <>
          <Text size="sm">It closes as dropped, and a running agent is stopped. You can reopen it.</Text>
          <Affected ids={dropped.filter((each) => each !== id)}>under it will be dropped too</Affected>
          <Affected ids={parked}>waiting for it will be parked</Affected>
          <Affected ids={left}>claimed by someone else will be left alone</Affected>
        </>
      )}
    </Loaded>
  );
}

export function DropButton({ id, version }: Seen): ReactNode {
  return (
    <ConfirmButton
      url={routeOf(id, 'drop')}
      version={version}
      label="Drop"
      success={`Dropped ${id}.`}
      icon={Trash2}
      question={`Drop ${id}?`}
      consent="Drop the bead"
      color="red"
    >
      <Consequences id={id} />
    </ConfirmButton>
  );
}

export function AnswerForm({ id, version, nextRun, questions }: Seen & { questions: number }): ReactNode {
  return (
    <TextForm
      name={`answer ${id}`}
      label={
        questions > 1
          ? `Your answer to ${questions === 2 ? 'both' : `all ${questions}`} questions`
          : 'Your answer'
      }
      version={version}
      verbs={[{ url: routeOf(id, 'answer'), label: 'Answer', success: `Answered ${id}.` }]}
      note={nextRun && costOfNext(nextRun)}
    />
  );
}

export function CommentForm({ id, version, nextRun, isClosed }: Seen & { isClosed: boolean }): ReactNode {
  const comment = { url: routeOf(id, 'comment'), label: 'Comment', success: `Commented on ${id}.` };
  const tell = {
    url: routeOf(id, 'tell'),
    label: 'Tell',
    success: `The agent of ${id} will see this before its work lands.`,
  };
  return (
    <TextForm
      name={`comment ${id}`}
      label={isClosed ? 'A comment' : 'A comment, or a note for the agent'}
      version={version}
      verbs={isClosed ? [comment] : [comment, tell]}
      note={
        !isClosed &&
        nextRun &&
        `Tell reaches a running agent, and may take another run. ${costOfNext(nextRun)}`
      }
    />
  );
}
