// Each kind of thing that needs a person, with what can be done about it.
import { Group, Text } from '@mantine/core';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InboxItem } from '../../../../shared/reports/inbox-schemas.ts';
import { EditButton } from '../beads/EditButton.tsx';
import { AnswerForm, DropButton, RetryButton } from '../beads/steering.tsx';
import { path } from '../client/http.ts';
import { PauseReason, RoleButton } from '../overview/role-actions.tsx';
import { Ago } from '../parts/Ago.tsx';
import { BeadLink } from '../parts/BeadLink.tsx';
import { ActionButton } from '../parts/actions.tsx';
import { counted } from '../parts/format.ts';
import { costOfNext } from '../parts/spending.ts';
import { Failure, Output, Words } from '../parts/written.tsx';
import { ReviewLink } from '../review/ReviewLink.tsx';

type Item<Kind> = Extract<InboxItem, { kind: Kind }>;

function Heading({
  title,
  note,
  children,
}: Record<'title' | 'note', ReactNode> & { children?: ReactNode }): ReactNode {
  return (
    <Group gap="xs" align="start">
      <Text component="div" size="sm" fw={500} flex="1 1 14rem" className="written">
        {title}
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      </Text>
      <Group gap="xs">{children}</Group>
    </Group>
  );
}

const linkTo = ({ beadId, title }: Record<'beadId' | 'title', string>): ReactNode => (
  <BeadLink id={beadId}>{title}</BeadLink>
);

function Asked(item: Item<'question'>): ReactNode {
  const { beadId, questions, forwardedTo, parked } = item;
  return (
    <>
      <Heading
        title={linkTo(item)}
        note={`${beadId}${forwardedTo ? ` · put to another role as ${forwardedTo}` : ''}`}
      />
      {questions.map(({ author, askedAt, text }, index) => (
        <div key={index}>
          <Words>{text}</Words>
          <Text size="xs" c="dimmed">
            {author} asked <Ago time={askedAt} />
          </Text>
        </div>
      ))}
      {parked && <Failure>{`It is also parked, and needs a retry after your answer. ${parked}`}</Failure>}
      <AnswerForm {...item} id={beadId} questions={questions.length} />
    </>
  );
}

function Awaited(item: Item<'review'>): ReactNode {
  return (
    <>
      <Heading
        title={linkTo(item)}
        note={
          <>
            {item.beadId} · passed its check <Ago time={item.askedAt} />
          </>
        }
      >
        <ReviewLink id={item.beadId} isAwaited />
      </Heading>
      <Words>{item.reason}</Words>
    </>
  );
}

function Parked(item: Item<'parked'>): ReactNode {
  const { beadId: id, attempts, reason, nextRun } = item;
  return (
    <>
      <Heading
        title={linkTo(item)}
        note={attempts > 0 ? `${id} · ${counted(attempts, 'failed attempt')}` : id}
      >
        <DropButton {...item} id={id} />
        <RetryButton {...item} id={id} />
      </Heading>
      <Words>{reason}</Words>
      <Text size="xs" c="dimmed">
        After a retry: {costOfNext(nextRun)}
      </Text>
    </>
  );
}

function Unrouted(item: Item<'unrouted'>): ReactNode {
  const { beadId: id, labels } = item;
  const fault =
    labels.length > 0 ? `no role takes ${labels.join(', ')}` : 'it has no label, and no role triages';
  return (
    <Heading title={linkTo(item)} note={`${id} · ${fault}`}>
      <DropButton {...item} id={id} />
      <EditButton id={id} />
    </Heading>
  );
}

function Paused(item: Item<'paused'>): ReactNode {
  return (
    <>
      <Heading title={item.role} note={`${counted(item.ready, 'bead')} ready for it`}>
        <RoleButton {...item} />
      </Heading>
      <div>
        <PauseReason {...item} />
      </div>
    </>
  );
}

function RedBase({ repo, branch, output }: Item<'red-base'>): ReactNode {
  return (
    <>
      <Heading title={`${branch} fails its check by itself`} note={repo} />
      <Text size="sm">Only work that makes it pass can land. Mend it, or create a bead that does.</Text>
      <Output>{output}</Output>
    </>
  );
}

/** Resuming a role is what has its branch looked at again. A role that is paused has its own entry for that. */
function BaseConflict({ repo, branch, base, problem, message, unpaused }: Item<'base-conflict'>): ReactNode {
  const isForeign = problem === 'foreign';
  return (
    <>
      <Heading title={`${branch} ${isForeign ? 'was not cut from' : 'conflicts with'} ${base}`} note={repo}>
        {unpaused && (
          <ActionButton
            url={path`/api/roles/${unpaused.role}/resume`}
            version={unpaused.version}
            label={isForeign ? 'Use it as it is' : 'Look again'}
            success={`Rouse will look at ${branch} again.`}
            icon={RefreshCw}
          />
        )}
      </Heading>
      <Words>{message}</Words>
    </>
  );
}

/** What holds up the most work comes first. */
export const KINDS: {
  [Kind in InboxItem['kind']]: { title: string; Entry: (item: Item<Kind>) => ReactNode };
} = {
  'base-conflict': { title: 'Conflicts with the base', Entry: BaseConflict },
  'red-base': { title: 'Failing branches', Entry: RedBase },
  paused: { title: 'Paused roles', Entry: Paused },
  question: { title: 'Questions', Entry: Asked },
  review: { title: 'To review', Entry: Awaited },
  parked: { title: 'Parked', Entry: Parked },
  unrouted: { title: 'Without a role', Entry: Unrouted },
};
