import type { Command } from 'commander';
import type { CommentKind } from '../../shared/domain/thread.ts';
import type { CommandContext } from '../connect.ts';
import { ago } from '../output/beads.ts';
import { print, printResult, printMessage } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { clientAction, define, type Flags } from './define.ts';

export function say(kind?: CommentKind) {
  return async ({ client }: CommandContext, flags: Flags, id: string, text: string): Promise<void> =>
    printResult(flags, await client.comment({ id, text, kind }), `Comment added to ${id}`);
}

async function answer(context: CommandContext, flags: Flags, id: string, text: string): Promise<void> {
  const [standing] = await context.client.show({ ids: [id] });
  await say('ANSWER')(context, flags, id, text);
  if (!standing?.asking || standing.state === 'done')
    printMessage(`No question waits on ${id}, so this wakes nobody.`);
}

async function tell({ client }: CommandContext, flags: Flags, id: string, text: string): Promise<void> {
  const told = await client.tell({ id, text });
  await printResult(flags, told, async () => {
    if (told.runId)
      return print(`The agent of ${id} gets this as soon as its program allows, and before its work lands.`);
    print(`The next run of ${id} starts with this. ${(await client.why({ id })).summary}`);
  });
}

export async function delegate(
  { client }: CommandContext,
  flags: Flags,
  id: string,
  label: string,
  title: string,
): Promise<void> {
  const bead = await client.delegate({ id, label, title });
  await printResult(flags, bead, bead.id);
}

async function questions({ client }: CommandContext, flags: Flags): Promise<void> {
  const open = await client.questions({});
  await printResult(flags, open, () =>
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
  define(program, 'comment <id> <text>', 'add a comment to a bead').action(clientAction(say()));
  define(program, 'ask <id> <text>', 'put a question on a bead', 'rouse ask "$id" "Which port?"').action(
    clientAction(say('QUESTION')),
  );
  define(
    program,
    'answer <id> <text>',
    "answer a bead's questions, which wakes its agent",
    'rouse answer "$id" "8080"',
  ).action(clientAction(answer));
  define(
    program,
    'tell <id> <text>',
    "give a bead's agent a note, which it sees before its work lands",
    'rouse tell "$id" "Keep the old flag working"',
  ).action(clientAction(tell));
  define(
    program,
    'delegate <id> <label> <title>',
    'add a follow-up for another role and print its id',
    'rouse delegate "$id" qa "Test the login"',
  ).action(clientAction(delegate));
  define(program, 'questions', 'list the questions that wait for an answer').action(clientAction(questions));
}
