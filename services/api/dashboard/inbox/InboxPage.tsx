import { Divider, Group, Paper, Spoiler, Stack, Text } from '@mantine/core';
import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AwaitedReview } from '../../../../shared/reports/review-schemas.ts';
import type { Parked, Question } from '../../../../shared/reports/schemas.ts';
import { useList, type List } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';
import { BeadLink } from '../parts/BeadLink.tsx';
import { AnswerForm, RetryButton } from '../parts/actions.tsx';
import { counted } from '../parts/format.ts';
import { Page, Section } from '../parts/layout.tsx';
import { Empty, Loaded, More } from '../parts/states.tsx';
import { ReviewLink } from '../review/ReviewLink.tsx';

const PAGE = { limit: 20 };
const questionKey = ({ beadId, askedAt, text }: Question): string => `${beadId} ${askedAt} ${text}`;
const beadKey = ({ beadId }: Parked | AwaitedReview): string => beadId;

function Heading({
  item,
  children,
}: {
  item: Question | Parked | AwaitedReview;
  children: ReactNode;
}): ReactNode {
  return (
    <div>
      <BeadLink id={item.beadId}>{item.title}</BeadLink>
      <Text size="xs" c="dimmed">
        {item.beadId} · {children}
      </Text>
    </div>
  );
}

function Words({ children }: { children: string }): ReactNode {
  return (
    <Spoiler maxHeight={130} showLabel="Show all" hideLabel="Show less" fz="sm" className="written">
      {children}
    </Spoiler>
  );
}

function Asked({ item }: { item: Question }): ReactNode {
  return (
    <>
      <Heading item={item}>
        {item.author} asked <Ago time={item.askedAt} />
        {item.forwardedTo && ` · put to another role as ${item.forwardedTo}`}
      </Heading>
      <Words>{item.text}</Words>
      <AnswerForm id={item.beadId} />
    </>
  );
}

function Awaited({ item }: { item: AwaitedReview }): ReactNode {
  return (
    <>
      <Group justify="space-between" wrap="nowrap" align="start">
        <Heading item={item}>
          passed its check <Ago time={item.askedAt} />
        </Heading>
        <ReviewLink id={item.beadId} isAwaited />
      </Group>
      <Words>{item.reason}</Words>
    </>
  );
}

function Stuck({ item }: { item: Parked }): ReactNode {
  return (
    <>
      <Group justify="space-between" wrap="nowrap" align="start">
        <Heading item={item}>{counted(item.attempts, 'failed attempt')}</Heading>
        <RetryButton id={item.beadId} />
      </Group>
      <Words>{item.reason}</Words>
    </>
  );
}

interface TrayProps<Item> {
  title: string;
  list: List<Item>;
  keyOf: (item: Item) => string;
  entry: (props: { item: Item }) => ReactNode;
}

function Tray<Item>({ title, list, keyOf, entry: Entry }: TrayProps<Item>): ReactNode {
  if (list.data?.length === 0) return null;
  return (
    <Section title={title}>
      <Stack gap="md">
        <Loaded query={list}>
          {(items) =>
            items.map((item) => (
              <Stack key={keyOf(item)} component="article" gap="xs">
                <Divider />
                <Entry item={item} />
              </Stack>
            ))
          }
        </Loaded>
        <More list={list} />
      </Stack>
    </Section>
  );
}

export function InboxPage(): ReactNode {
  const questions = useList('/api/questions', PAGE, questionKey);
  const parked = useList<Parked>('/api/parked', PAGE, beadKey);
  const reviews = useList<AwaitedReview>('/api/reviews', PAGE, beadKey);
  return (
    <Page title="Inbox">
      {[questions, reviews, parked].every(({ data }) => data?.length === 0) && (
        <Paper>
          <Empty icon={Inbox} title="Nothing needs you">
            An agent’s questions show here, and so do changes to review and beads that the fleet has given up
            on.
          </Empty>
        </Paper>
      )}
      <Tray title="Questions" list={questions} keyOf={questionKey} entry={Asked} />
      <Tray title="To review" list={reviews} keyOf={beadKey} entry={Awaited} />
      <Tray title="Parked" list={parked} keyOf={beadKey} entry={Stuck} />
    </Page>
  );
}
