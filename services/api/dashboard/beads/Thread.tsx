import { Badge, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { bodyOf, kindOf, openQuestions } from '../../../../shared/domain/thread.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import { Ago } from '../parts/Ago.tsx';
import { Section } from '../parts/layout.tsx';
import { Failure, Words } from '../parts/written.tsx';
import { AnswerForm, CommentForm } from './steering.tsx';

const KINDS = {
  QUESTION: <Badge color="orange">Question</Badge>,
  ANSWER: <Badge color="teal">Answer</Badge>,
  NOTE: <Badge color="gray">Note</Badge>,
  TELL: <Badge color="indigo">To the agent</Badge>,
};

/** What Rouse writes when it parks a bead. Its last line is advice for a terminal. */
const PARKING = /^(Parked: .*)\n\nTo try again: rouse retry \S+$/s;

/** A parking comment quotes output that the run shows too, so that is folded. */
function Body({ children: text }: { children: string }): ReactNode {
  const parking = PARKING.exec(text)?.[1];
  return parking ? <Failure>{parking}</Failure> : <Words height={240}>{text}</Words>;
}

export function Thread({ bead }: { bead: BeadDetail }): ReactNode {
  const { comments, asking, state } = bead;
  return (
    <Section title="Thread">
      <Stack gap="md">
        {comments.map((comment, index) => {
          const kind = kindOf(comment);
          return (
            <article key={index}>
              <Group gap="xs" mb={2}>
                <Text size="sm" fw={600}>
                  {comment.author}
                </Text>
                {kind && KINDS[kind]}
                <Text size="xs" c="dimmed">
                  <Ago time={comment.created_at} />
                </Text>
              </Group>
              <Body>{bodyOf(comment)}</Body>
            </article>
          );
        })}
        {asking && <AnswerForm {...bead} questions={openQuestions(comments).length} />}
        <CommentForm {...bead} isClosed={state === 'done'} />
      </Stack>
    </Section>
  );
}
