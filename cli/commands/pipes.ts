import { InvalidArgumentError, type Command } from 'commander';
import { RouseError } from '../../shared/support/errors.ts';
import { namedActor } from '../actor.ts';
import type { DispatchFlags } from '../dispatch.ts';
import { clientAction, define, loadLongCommand, withExamples, word, type Flags } from './define.ts';

const LABEL = ['-l, --label <label>', 'only lines with this label, single or compound', word] as const;

function pipe(name: keyof typeof import('../pipes.ts')): (this: Command) => Promise<void> {
  return clientAction(async (context, flags: Flags) => (await import('../pipes.ts'))[name](context, flags));
}

/** A script must say whom it acts as. */
function asActor(command: Command): Command {
  return command.hook('preAction', () => {
    if (!namedActor())
      throw new RouseError(
        'invalid',
        `Set BD_ACTOR (or BEADS_ACTOR) to whom 'rouse ${command.name()}' acts as.`,
      );
  });
}

function seconds(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 604_800))
    throw new InvalidArgumentError('Expected seconds, up to a week.');
  return Number(text);
}

export function addPipeCommands(program: Command): void {
  withExamples(program.command('watch'), 'rouse watch | rouse dispatch')
    .description('print a WAKE line for each label that has ready beads, then exit')
    .option('--compound', 'put a bead on one line, its labels joined by -')
    .action(pipe('watch'));

  asActor(withExamples(program.command('sim'), 'rouse watch | BD_ACTOR=dev-agent rouse sim --label dev'))
    .description('claim and close the beads of WAKE lines, without doing them')
    .option(...LABEL)
    .action(pipe('sim'));

  withExamples(program.command('dispatch'), 'rouse watch --compound | rouse dispatch --dry-run')
    .description('run the mapped agent once for each bead of WAKE lines')
    .option(...LABEL)
    .option('--timeout <seconds>', 'for each agent', seconds, 120)
    .option('--dry-run', 'print what would run, and change nothing')
    .action(async (_, command: Command) =>
      (await loadLongCommand('dispatch')).dispatch(command.optsWithGlobals<DispatchFlags>()),
    );

  asActor(
    define(
      program,
      'comm',
      'carry out ASK, ANSWER and DELEGATE lines',
      `echo 'ASK rs-1 "Which port?"' | rouse comm`,
    ),
  ).action(pipe('comm'));
  asActor(
    define(program, 'check-comments', "print a COMMENT line for each comment on the actor's claimed beads"),
  ).action(pipe('checkComments'));
}
