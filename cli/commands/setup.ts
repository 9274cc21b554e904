import { Option, type Command } from 'commander';
import { SETUPS } from '../../shared/domain/runner-kinds.ts';
import type { DoctorFlags } from '../doctor/doctor.ts';
import type { InitFlags } from '../init/init.ts';
import { define, loadLongCommand, withExamples, withKeys, type Flags } from './define.ts';

export function addInitCommand(program: Command): void {
  withExamples(program.command('init'), `rouse init --runner claude --verify 'npm test'`)
    .option(
      '--setup <command>',
      'a shell command that prepares a workspace; by default, what the lockfile calls for',
    )
    .option(
      '--verify <command>',
      'a shell command that must pass before a bead closes; by default, the tests that are found',
    )
    .addOption(
      new Option('--command <command>', 'a shell command of your own as the agent').conflicts('runner'),
    )
    .addOption(
      new Option('--review [who]', 'have a reviewing agent, or a person, approve each change')
        .choices(['reviewer', 'person'])
        .preset('reviewer'),
    )
    .description("write an agent map and each role's SOUL.md, and start a ledger if there is none")
    .addOption(
      new Option('--runner <name>', 'the agent program').choices(Object.keys(SETUPS)).default('openclaw'),
    )
    .action(async (_, command: Command) =>
      (await loadLongCommand('init')).init(command.optsWithGlobals<InitFlags>()),
    );
}

export function addToolCommands(program: Command): void {
  withKeys(
    define(
      program,
      'doctor',
      'check Node, Redis, bd, the map, the agent programs, the repository and the lock',
    ),
  )
    .option('--verify', "also run each entry's setup and verify, on the commit that work starts from")
    .option('--ledger', 'instead, test your bd on a throwaway ledger, and time its calls')
    .option('--notify', 'also send a test message to each receiver in $notify')
    .option('--no-model', "do not put one short question to each agent's model, which costs a few cents")
    .action(async (_, command: Command) =>
      (await loadLongCommand('doctor')).doctor(command.optsWithGlobals<DoctorFlags>()),
    );
  withExamples(program.command('bd [args...]'), 'rouse bd update "$id" --priority 0')
    .description("run any bd command inside the ledger's lock")
    .helpOption(false)
    .allowUnknownOption()
    .action(async (_, __, command: Command) => {
      // As typed, since parsing would drop a `--`.
      const args = process.argv.slice(process.argv.indexOf('bd', 2) + 1);
      await (await import('../bd.ts')).bd(command.optsWithGlobals<Flags>(), args);
    });
}
