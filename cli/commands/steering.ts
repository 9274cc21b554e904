import type { Command } from 'commander';
import type { Reach } from '../connect.ts';
import { report } from '../output/print.ts';
import { atDesk, define, type Flags } from './define.ts';

async function why({ desk }: Reach, flags: Flags, id: string): Promise<void> {
  const answer = await desk.why({ id });
  await report(flags, answer, [answer.summary, answer.next].filter(Boolean).join('\n'));
}

async function retry({ desk }: Reach, flags: Flags, id: string): Promise<void> {
  await report(flags, await desk.retry({ id }), `${id} is open, with its attempts afresh.`);
}

async function cancel({ desk }: Reach, flags: Flags, id: string): Promise<void> {
  const result = await desk.cancel({ id });
  const { beadId, runId } = result;
  const parts = [
    runId && `Cancelled ${runId}.`,
    beadId && `${beadId} stays parked until: rouse retry ${beadId}`,
  ];
  await report(flags, result, parts.filter(Boolean).join(' '));
}

async function pause({ desk }: Reach, flags: Flags, role?: string): Promise<void> {
  const result = await desk.pause({ role });
  await report(flags, result, `Paused ${result.roles.join(', ')}. Runs that have started go on.`);
}

async function resume({ desk }: Reach, flags: Flags, role?: string): Promise<void> {
  const result = await desk.resume({ role });
  const roles = result.roles.join(', ');
  await report(flags, result, roles ? `Resumed ${roles}.` : 'Nothing was resumed.');
}

export function addSteeringCommands(program: Command): void {
  define(program, 'why <id>', 'say why a bead is not running, and what to do next').action(atDesk(why));
  define(program, 'retry <id>', 'reopen a parked bead, or end its backoff').action(atDesk(retry));
  define(program, 'cancel <id>', 'stop a run, or the run on a bead, and park the bead').action(
    atDesk(cancel, 'state'),
  );
  define(program, 'pause [role]', 'start no more runs in a role, or in any', 'rouse pause dev').action(
    atDesk(pause, 'state'),
  );
  define(program, 'resume [role]', 'let a paused role, or all, start runs again')
    .addHelpText('after', '\nOnly a role that is named gets a spent budget afresh.')
    .action(atDesk(resume, 'state'));
}
