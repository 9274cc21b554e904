import type { Command } from 'commander';
import type { Client } from '../../shared/protocol/client.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import { unique } from '../../shared/support/lists.ts';
import type { CommandContext } from '../connect.ts';
import { fail, inline, printLines, printMessage, printResult } from '../output/print.ts';
import { clientAction, define, type Flags } from './define.ts';

async function why({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const answer = await client.why({ id });
  await printResult(flags, answer, [answer.summary, answer.next].filter(Boolean).join('\n'));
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
  const results = await Promise.allSettled(ids.map((id) => client.retry({ id })));
  for (const result of results) if (result.status === 'rejected') fail(messageOf(result.reason));
  const retried = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  if (ids.length === 0) printMessage('No bead is parked, or kept in a merge queue.');
  if (named.length === 1 && retried.length === 0) return;
  await printResult(flags, named.length === 1 ? retried[0] : retried, () =>
    printLines(retried.map(({ beadId }) => `${inline(beadId)} is tried again.`)),
  );
}

async function cancel({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const result = await client.cancel({ id });
  const { beadId, runId } = result;
  const parts = [
    runId && `Cancelled ${runId}.`,
    beadId && `${beadId} stays parked until: rouse retry ${beadId}`,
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
  define(program, 'why <id>', 'say why a bead is not running, and what to do next').action(clientAction(why));
  define(program, 'retry [id...]', 'reopen parked beads, end their backoff, or check their kept work again')
    .option('--all', 'every bead that is parked, or kept in a merge queue')
    .action(clientAction(retry));
  define(program, 'cancel <id>', 'stop a run, or the run on a bead, and park the bead').action(
    clientAction(cancel, 'state'),
  );
  define(program, 'pause [role]', 'start no more runs in a role, or in any', 'rouse pause dev').action(
    clientAction(pause, 'state'),
  );
  define(program, 'resume [role]', 'let a paused role, or all, start runs again')
    .addHelpText('after', '\nOnly a role that is named gets a spent budget afresh.')
    .action(clientAction(resume, 'state'));
}
