import { dollarsText } from '../../shared/domain/spend.ts';
import type { Inbox, InboxItem } from '../../shared/reports/inbox-schemas.ts';
import { headline, oneLine, shellWord } from '../../shared/support/text.ts';
import { inline, printLines } from './print.ts';

/** What it is, what has happened, and the command that deals with it. */
export function wordsOf(item: InboxItem): [subject: string, news: string, next: string] {
  const subject =
    'beadId' in item ? `${item.beadId} ${oneLine(item.title)}` : 'role' in item ? item.role : item.branch;
  const id = 'beadId' in item ? shellWord(item.beadId) : '';
  switch (item.kind) {
    case 'question': {
      const retry = item.parked === undefined ? '' : `, then rouse retry ${id}`;
      const asked = item.questions.map(({ text }) => oneLine(text, 300)).join(' ');
      return [subject, `Asks: ${asked}`, `rouse answer ${id} "..."${retry}`];
    }
    case 'review':
      return [subject, `Waits for a review. ${item.reason}`, `rouse diff ${id}`];
    case 'parked':
      return [subject, `Parked. ${headline(item.reason)}`, `rouse retry ${id}, or rouse drop ${id}`];
    case 'unrouted': {
      const labels =
        item.labels.length > 0 ? `the labels ${item.labels.join(', ')}` : 'a bead without labels';
      return [subject, `No agent takes ${labels}.`, `rouse edit ${id} --labels LABEL`];
    }
    case 'paused': {
      const { fresh, allowance } = item.onResume;
      const cost = allowance.dollars
        ? `${fresh ? 'grants' : 'lets it spend'} ${dollarsText(allowance.dollars)} more today`
        : '';
      return [
        subject,
        `Paused: ${oneLine(item.pause.reason, 300)}`,
        `rouse resume ${shellWord(item.role)}${cost && `, which ${cost}`}`,
      ];
    }
    case 'red-base':
      return [subject, `Fails its own check. ${headline(item.output)}`, 'rouse status'];
    case 'base-conflict':
      return [subject, item.message, 'rouse status'];
  }
}

export async function printInbox({ total, items }: Inbox): Promise<void> {
  const lines = items
    .map(wordsOf)
    .flatMap(([subject, news, next]) => [
      inline(subject, 'bold'),
      `  ${inline(news)}`,
      `  ${inline(next, 'cyan')}`,
    ]);
  await printLines(
    total > items.length ? [...lines, `and ${total - items.length} more. Raise --limit to see them.`] : lines,
  );
}
