// An agent's loop, or a person's: claim, prime, remember, done.
import type { Command } from 'commander';
import { RouseError } from '../../shared/support/errors.ts';
import type { CommandContext } from '../connect.ts';
import { print, printResult, printMessage } from '../output/print.ts';
import { clientAction, define, wholeNumber, word, type Flags } from './define.ts';

async function claim(
  { client }: CommandContext,
  flags: Flags & { next?: boolean; label?: string },
  id?: string,
): Promise<void> {
  if (Boolean(id) === Boolean(flags.next) || (id && flags.label))
    throw new RouseError('invalid', `Write 'rouse claim ID', or 'rouse claim --next [--label LABEL]'.`);
  const bead = id ? await client.claim({ id }) : await client.claimNext({ label: flags.label });
  await printResult(flags, bead, () => (bead ? print(bead.id) : printMessage('Nothing is ready.')));
}

async function done(
  { client }: CommandContext,
  flags: Flags & { reason?: string },
  id: string,
): Promise<void> {
  const { bead, effect } = await client.close({ id, reason: flags.reason });
  const said = {
    closed: `Closed ${id}.`,
    requested: `${id} closes when this run ends, if its checks pass.`,
    none: `${id} was already closed.`,
  };
  await printResult(flags, bead, said[effect]);
}

async function remember(
  { client }: CommandContext,
  flags: Flags & { bead?: string },
  text: string,
): Promise<void> {
  const note = await client.note({ id: flags.bead, text });
  await printResult(flags, note, `Noted on ${note.issue_id}.`);
}

async function prime({ client }: CommandContext, flags: Flags & { size?: number }): Promise<void> {
  const primer = await client.prime({ size: flags.size });
  await printResult(flags, primer, () => void (primer.text && print(primer.text)));
  if (primer.omitted > 0) printMessage(`${primer.omitted} more did not fit. Raise --size to see them.`);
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
    .action(clientAction(claim));
  define(program, 'done <id>', 'close a bead', 'rouse done "$id" --reason "Added the index"')
    .option('-r, --reason <text>', 'what was done (default: Done)')
    .action(clientAction(done));
  define(
    program,
    'remember <note>',
    'attach the reason for a decision to your claimed bead',
    'rouse remember "SQLite, since there is one writer"',
  )
    .option('--bead <id>', 'attach it to this bead instead', word)
    .action(clientAction(remember));
  define(program, 'prime', 'print the notes and memories that matter most now')
    .option('--size <characters>', 'at most this much (default: 8000)', wholeNumber)
    .action(clientAction(prime));
}
