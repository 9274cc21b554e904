// The words of an item's bead. The agent is not shown the plan, so they carry what it needs from there.
import { MAX_TITLE_BYTES } from '../../../shared/domain/limits.ts';
import { lineageOf, type Entry } from './entry.ts';

const ELLIPSIS = '…';

/** spec-kit puts a whole task on its one line, which may be more than a title holds. */
export function titleOf({ title }: Entry): string {
  if (Buffer.byteLength(title) <= MAX_TITLE_BYTES) return title;
  const room = new Uint8Array(MAX_TITLE_BYTES - Buffer.byteLength(ELLIPSIS));
  return `${title.slice(0, new TextEncoder().encodeInto(title, room).read)}${ELLIPSIS}`;
}

function ownText({ body }: Entry): string {
  const indents = body.map(({ text }) => text.search(/\S/)).filter((indent) => indent >= 0);
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  const text = body.map((line) => line.text.slice(margin).trimEnd()).join('\n');
  return text.trim().replace(/(?:^|\n\n)-{3,}$/, '');
}

/** A task such as "1.3 Leave out refunds" means little without its place in the list. */
function placeOf(item: Entry, path: string | undefined): string[] {
  const around = lineageOf(item).slice(1, -1).reverse().map(titleOf);
  const subtasks = item.children.filter(({ optional }) => !optional);
  return [
    around.length > 0 ? `Part of: ${around.join(' > ')}` : '',
    subtasks.length > 0
      ? 'Its subtasks have beads of their own, and are done by now. Do what they left.'
      : '',
    item.optional ? 'The plan marks this task as optional.' : '',
    path ? `From ${path}. The documents beside that file give the requirements and the design.` : '',
  ];
}

export function descriptionOf(item: Entry, isTaskList: boolean, path: string | undefined): string {
  const phase = lineageOf(item)
    .slice(1)
    .find(({ goal }) => goal);
  const paragraphs = [
    titleOf(item) === item.title ? '' : item.title,
    ownText(item),
    phase ? `Goal of ${phase.title || 'the plan'}: ${phase.goal}` : '',
    ...(isTaskList ? placeOf(item, path) : []),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
