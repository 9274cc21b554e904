import type { Command } from 'commander';
import type { CommandContext } from '../connect.ts';
import { printResult } from '../output/print.ts';
import { clientAction, define, type Flags } from './define.ts';

async function why({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  const answer = await client.why({ id });
  await printResult(flags, answer, [answer.summary, answer.next].filter(Boolean).join('\n'));
}

async function retry({ client }: CommandContext, flags: Flags, id: string): Promise<void> {
  await printResult(flags, await client.retry({ id }), `${id} is open, with its attempts afresh.`);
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
  define(program, 'retry <id>', 'reopen a parked bead, or end its backoff').action(clientAction(retry));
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
