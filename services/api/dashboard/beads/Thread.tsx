import { Badge, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { bodyOf, kindOf } from '../../../../shared/domain/thread.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import { Ago } from '../parts/Ago.tsx';
import { AnswerForm } from '../parts/actions.tsx';
import { Section } from '../parts/layout.tsx';
import { Words } from '../parts/written.tsx';

const KINDS = {
  QUESTION: <Badge color="orange">Question</Badge>,
  ANSWER: <Badge color="teal">Answer</Badge>,
  NOTE: <Badge color="gray">Note</Badge>,
  TELL: <Badge color="indigo">To the agent</Badge>,
};

export function Thread({ bead: { id, comments, asking } }: { bead: BeadDetail }): ReactNode {
  if (comments.length === 0) return null;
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
              <Words height={240}>{bodyOf(comment)}</Words>
            </article>
          );
        })}
        {asking && <AnswerForm id={id} />}
      </Stack>
    </Section>
  );
}
