// An agent's loop, or a person's: claim, prime, remember, done.
import type { Command } from 'commander';
import { RouseError } from '../../shared/support/errors.ts';
import type { Reach } from '../connect.ts';
import { print, report, tell } from '../output/print.ts';
import { atDesk, define, wholeNumber, word, type Flags } from './define.ts';

async function claim(
  { desk }: Reach,
  flags: Flags & { next?: boolean; label?: string },
  id?: string,
): Promise<void> {
  if (Boolean(id) === Boolean(flags.next) || (id && flags.label))
    throw new RouseError('invalid', `Write 'rouse claim ID', or 'rouse claim --next [--label LABEL]'.`);
  const bead = id ? await desk.claim({ id }) : await desk.claimNext({ label: flags.label });
  await report(flags, bead, () => (bead ? print(bead.id) : tell('Nothing is ready.')));
}

async function done({ desk }: Reach, flags: Flags & { reason?: string }, id: string): Promise<void> {
  const { bead, effect } = await desk.close({ id, reason: flags.reason });
  const said = {
    closed: `Closed ${id}.`,
    requested: `${id} closes when this run ends, if its checks pass.`,
    none: `${id} was already closed.`,
  };
  await report(flags, bead, said[effect]);
}

async function remember({ desk }: Reach, flags: Flags & { bead?: string }, text: string): Promise<void> {
  const note = await desk.note({ id: flags.bead, text });
  await report(flags, note, `Noted on ${note.issue_id}.`);
}

async function prime({ desk }: Reach, flags: Flags & { size?: number }): Promise<void> {
  const primer = await desk.prime({ size: flags.size });
  await report(flags, primer, () => void (primer.text && print(primer.text)));
  if (primer.omitted > 0) tell(`${primer.omitted} more did not fit. Raise --size to see them.`);
}

export function addWorkflowCommands(program: Command): void {
  define(
    program,
    'claim [id]',
    'take a bead, or the best ready one, and print its id',
    'id=$(rouse claim --next --label dev)',
  )
    .option('--next', 'take the best ready bead; with none, print nothing and exit 0')
    .option('-l, --label <label>', 'with --next: only a bead with this label', word)
    .action(atDesk(claim));
  define(program, 'done <id>', 'close a bead', 'rouse done "$id" --reason "Added the index"')
    .option('-r, --reason <text>', 'what was done (default: Done)')
    .action(atDesk(done));
  define(
    program,
    'remember <note>',
    'attach the reason for a decision to your claimed bead',
    'rouse remember "SQLite, since there is one writer"',
  )
    .option('--bead <id>', 'attach it to this bead instead', word)
    .action(atDesk(remember));
  define(program, 'prime', 'print the notes and memories that matter most now')
    .option('--size <characters>', 'at most this much (default: 8000)', wholeNumber)
    .action(atDesk(prime));
}
