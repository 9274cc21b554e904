import type { Command } from 'commander';
import type { CommentKind } from '../../shared/domain/thread.ts';
import type { Reach } from '../connect.ts';
import { ago } from '../output/beads.ts';
import { report, tell } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { atDesk, define, type Flags } from './define.ts';

export function say(kind: CommentKind) {
  return async ({ desk }: Reach, flags: Flags, id: string, text: string): Promise<void> =>
    report(flags, await desk.comment({ id, text, kind }), `Comment added to ${id}`);
}

async function answer(reach: Reach, flags: Flags, id: string, text: string): Promise<void> {
  const [standing] = await reach.desk.show({ ids: [id] });
  await say('ANSWER')(reach, flags, id, text);
  if (!standing?.asking || standing.state === 'done')
    tell(`No question waits on ${id}, so this wakes nobody.`);
}

export async function delegate(
  { desk }: Reach,
  flags: Flags,
  id: string,
  label: string,
  title: string,
): Promise<void> {
  const bead = await desk.delegate({ id, label, title });
  await report(flags, bead, bead.id);
}

async function questions({ desk }: Reach, flags: Flags): Promise<void> {
  const open = await desk.questions({});
  await report(flags, open, () =>
    printTable(
      ['ID', 'ASKED', 'BY', 'QUESTION'],
      open.map(({ beadId, askedAt, author, text, forwardedTo }) => [
        { text: beadId, style: 'cyan' },
        ago(askedAt),
        author,
        forwardedTo ? `${text} (put to another role as ${forwardedTo})` : text,
      ]),
    ),
  );
}

export function addTalkCommands(program: Command): void {
  define(program, 'ask <id> <text>', 'put a question on a bead', 'rouse ask "$id" "Which port?"').action(
    atDesk(say('QUESTION')),
  );
  define(
    program,
    'answer <id> <text>',
    "answer a bead's questions, which wakes its agent",
    'rouse answer "$id" "8080"',
  ).action(atDesk(answer));
  define(
    program,
    'delegate <id> <label> <title>',
    'add a follow-up for another role and print its id',
    'rouse delegate "$id" qa "Test the login"',
  ).action(atDesk(delegate));
  define(program, 'questions', 'list the questions that wait for an answer').action(atDesk(questions));
}
