import type { Command } from 'commander';
import type { Input, Output } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import { unique } from '../../shared/support/lists.ts';
import { shellWord } from '../../shared/support/text.ts';
import type { CommandContext } from '../connect.ts';
import { printInbox } from '../output/inbox.ts';
import { fail, inline, print, printLines, printMessage, printResult } from '../output/print.ts';
import { clientAction, define, priority, several, wholeNumber, type Flags } from './define.ts';

async function why({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const answer = await client.why({ id });
  await printResult(flags, answer, [answer.summary, answer.next].filter(Boolean).join('\n'));
}

async function inbox({ client }: CommandContext, flags: Flags & { limit?: number }): Promise<void> {
  const found = await client.inbox({ limit: flags.limit });
  await printResult(flags, found, () =>
    found.total > 0 ? printInbox(found) : printMessage('Nothing needs you.'),
  );
}

/** Such as ` Parked: a, b.`, or nothing. */
const also = (words: string, ids: string[]): string =>
  ids.length > 0 ? ` ${words}: ${ids.join(', ')}.` : '';

async function edit(
  { client }: CommandContext,
  flags: Flags & Omit<Input<'edit'>, 'id'>,
  id: string,
): Promise<void> {
  const { title, description } = flags;
  const labels = flags.labels?.filter(Boolean);
  const { bead } = await client.edit({ id, title, description, labels, priority: flags.priority });
  await printResult(flags, bead, async () =>
    print(`Edited ${bead.id}. ${(await client.why({ id: bead.id })).summary}`),
  );
}

async function reopen({ client }: CommandContext, flags: Flags, id: string, text?: string): Promise<void> {
  const result = await client.reopen({ id, text });
  await printResult(flags, result, `Reopened ${result.beadId}.${also('Reopened with it', result.children)}`);
}

async function drop(
  { client }: CommandContext,
  flags: Flags & { dryRun?: boolean },
  id: string,
): Promise<void> {
  const result = await client.drop({ id, dryRun: flags.dryRun });
  const lines = [
    also(flags.dryRun ? 'Would drop' : 'Dropped', result.dropped),
    also(flags.dryRun ? 'Would park' : 'Parked', result.parked),
    also('Left to those who have claimed them', result.left),
  ];
  await printResult(flags, result, lines.join('').trim());
}

async function stuckBeads(client: Client): Promise<string[]> {
  const [parked, queued] = await Promise.all([client.parked({}), client.queuedBeads({})]);
  return [...parked, ...queued.filter(({ state }) => state === 'kept')].map(({ beadId }) => beadId);
}

/** One id that cannot be retried does not stop the others. With a single id, the JSON is that bead's alone. */
async function retry(
  { client }: CommandContext,
  flags: Flags & { all?: boolean },
  named: string[],
): Promise<void> {
  if (named.length > 0 === Boolean(flags.all))
    throw new RouseError('invalid', `Write 'rouse retry ID...', or 'rouse retry --all'.`);
  const ids = flags.all ? await stuckBeads(client) : unique(named);
  const retried: Output<'retry'>[] = [];
  const done = new Set<string>();
  for (const id of ids) {
    // A parent takes its children with it.
    const result = done.has(id)
      ? undefined
      : await client.retry({ id }).catch((error: unknown) => fail(messageOf(error)));
    if (!result) continue;
    retried.push(result);
    for (const child of result.children) done.add(child);
  }
  if (ids.length === 0) printMessage('No bead is parked, or kept in a merge queue.');
  if (named.length === 1 && retried.length === 0) return;
  await printResult(flags, named.length === 1 ? retried[0] : retried, () =>
    printLines(
      retried.map(({ beadId, children }) =>
        inline(`${beadId} is tried again.${also('So are its children', children)}`),
      ),
    ),
  );
}

async function cancel({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const result = await client.cancel({ id });
  const { beadId, runId, children } = result;
  const parts = [
    runId && `Cancelled ${runId}.`,
    also('Stopped with it', children).trim(),
    beadId && `${beadId} stays parked until: rouse retry ${shellWord(beadId)}`,
  ];
  await printResult(flags, result, parts.filter(Boolean).join(' '));
}

async function pause({ client }: CommandContext, flags: Flags, role?: string): Promise<void> {
  const result = await client.pause({ role });
  await printResult(flags, result, `Paused ${result.roles.join(', ')}. Runs that have started go on.`);
}

async function resume({ client }: CommandContext, flags: Flags, role?: string): Promise<void> {
  const result = await client.resume({ role });
  const roles = result.roles.join(', ');
  await printResult(flags, result, roles ? `Resumed ${roles}.` : 'Nothing was resumed.');
}

export function addSteeringCommands(program: Command): void {
  define(program, 'inbox', 'list all that needs a person, and what to do about it')
    .option('-n, --limit <count>', 'at most this many of each kind (default: 50)', wholeNumber)
    .action(clientAction(inbox));
  define(program, 'why <id>', 'say why a bead is not running, and what to do next').action(clientAction(why));
  define(program, 'retry [id...]', 'reopen parked beads, end their backoff, or check their kept work again')
    .option('--all', 'every bead that is parked, or kept in a merge queue')
    .action(clientAction(retry));
  define(
    program,
    'cancel <id>',
    'stop a run, or the run on a bead, and park the bead with its children',
  ).action(clientAction(cancel, 'state'));
  define(program, 'edit <id>', 'correct a bead', 'rouse edit "$id" --labels dev --priority 1')
    .option('--title <text>', 'its new title')
    .option('-d, --description <text>', `its new description; '' removes it`)
    .option('-l, --labels <labels>', `all its labels, between commas; '' removes them`, several)
    .option('-p, --priority <0-4>', '0 is the highest', priority)
    .action(clientAction(edit));
  define(program, 'reopen <id> [text]', 'open a closed bead again, with a note for its agent').action(
    clientAction(reopen, 'state'),
  );
  define(program, 'drop <id>', 'close a bead and its children as Dropped, and park what waits for them')
    .option('--dry-run', 'only say what would happen')
    .action(clientAction(drop, 'state'));
  define(program, 'pause [role]', 'start no more runs in a role, or in any', 'rouse pause dev').action(
    clientAction(pause, 'state'),
  );
  define(program, 'resume [role]', 'let a paused role, or all, start runs again')
    .addHelpText('after', '\nOnly a role that is named gets a spent budget afresh.')
    .action(clientAction(resume, 'state'));
}
