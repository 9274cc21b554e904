import { InvalidArgumentError, type Command } from 'commander';
import type { Output } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { shellWord } from '../../shared/support/text.ts';
import { sleep } from '../../shared/support/time.ts';
import type { CommandContext } from '../connect.ts';
import { ago } from '../output/beads.ts';
import { printChange } from '../output/change.ts';
import { printMessage, printResult } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { clientAction, define, type Flags } from './define.ts';

const POLL_MS = 200;

function commitId(text: string): string {
  if (!/^[0-9a-f]{7,64}$/i.test(text))
    throw new InvalidArgumentError('Expected at least 7 characters of a commit id.');
  return text;
}

async function reviews({ client }: CommandContext, flags: Flags): Promise<void> {
  const waiting = await client.reviews({});
  if (waiting.length === 0 && !flags.json) return printMessage('No change waits for a person.');
  const rows = waiting.map(({ beadId, title, askedAt, reason }) => [beadId, ago(askedAt), title, reason]);
  await printResult(flags, waiting, () => printTable(['Bead', 'Asked', 'Title', 'Why'], rows));
}

async function diff(
  { client }: CommandContext,
  flags: Flags & { all?: boolean; stat?: boolean },
  id: string,
): Promise<void> {
  const change = await client.diff({ id });
  await printResult(flags, change, () => printChange(change, flags));
}

async function approve(
  { client }: CommandContext,
  flags: Flags & { commit?: string },
  id: string,
): Promise<void> {
  const result = await client.approve({ id, commit: flags.commit });
  await printResult(
    flags,
    result,
    `Approved ${result.commit.slice(0, 12)} of ${id}. The fleet takes it from here.`,
  );
}

/** Resolves to false if no worker is there to do it. The revert is stored, so it also goes on after Ctrl-C. */
async function awaitRevert(client: Client, { beadId, runId }: Output<'revert'>): Promise<boolean> {
  for (let polls = 0; ; polls++) {
    const run = (await client.runsOf({ id: beadId })).find(({ id }) => id === runId);
    if (run?.failure) throw new RouseError('conflict', run.failure.message);
    if (run?.outcome !== 'submitted') return true;
    const { roles, landing } = await client.status({});
    const hasWorker = roles.some(({ role, replicas }) => role === run.role && replicas > 0);
    if (!hasWorker || landing.some(({ problem }) => problem)) return false;
    if (polls === 0) printMessage(`Checking the branch without ${beadId}…`);
    await sleep(POLL_MS);
  }
}

const queued = (id: string): string =>
  `The revert of ${id} is in the merge queue. It needs a running fleet ('rouse up' or 'rouse drain'), and a branch that passes its check.`;

async function reject({ client }: CommandContext, flags: Flags, id: string, words: string[]): Promise<void> {
  const result = await client.reject({ id, text: words.join(' ') });
  const reverting = result.reverting && !(await awaitRevert(client, result));
  const done = `${id} goes back to its agent${result.reverting ? ', and its commit has been reverted' : ''}.`;
  await printResult(flags, { ...result, reverting }, reverting ? queued(id) : done);
}

async function revert({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const result = await client.revert({ id });
  const reverting = !(await awaitRevert(client, result));
  await printResult(
    flags,
    { ...result, reverting },
    reverting ? queued(id) : `Reverted ${id}. It stays parked until: rouse retry ${shellWord(id)}`,
  );
}

export function addReviewCommands(program: Command): void {
  define(program, 'reviews', 'list the changes that wait for a person').action(clientAction(reviews));
  define(program, 'diff <id>', `show a bead's change, with its check and its cost`)
    .option('--stat', 'only list the files')
    .option('--all', 'also show generated files, such as lockfiles')
    .action(clientAction(diff));
  define(program, 'approve <id>', 'let a change that waits for review land')
    .option('--commit <id>', 'refuse if the change is no longer this commit', commitId)
    .action(clientAction(approve));
  define(
    program,
    'reject <id> <text...>',
    'send a change back to its agent, reverting it if it has landed',
    'rouse reject beads-a1 "Keep the old flag working"',
  ).action(clientAction(reject));
  define(
    program,
    'revert <id>',
    `take a landed bead's commit out, through the check, and park the bead`,
  ).action(clientAction(revert));
}
