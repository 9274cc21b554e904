import { Option, type Command } from 'commander';
import { SETUPS } from '../../shared/domain/runner-kinds.ts';
import type { InitFlags } from '../init/init.ts';
import { define, loadLongCommand, withExamples, type Flags } from './define.ts';

export function addInitCommand(program: Command): void {
  withExamples(program.command('init'), `rouse init --runner claude --verify 'npm ci && npm test'`)
    .option('--verify <command>', 'a shell command that must pass before a bead closes')
    .description("write an agent map and each role's SOUL.md, and start a ledger if there is none")
    .addOption(
      new Option('--runner <name>', 'the agent program').choices(Object.keys(SETUPS)).default('openclaw'),
    )
    .action(async (_, command: Command) =>
      (await loadLongCommand('init')).init(command.optsWithGlobals<InitFlags>()),
    );
}

export function addToolCommands(program: Command): void {
  define(program, 'doctor', 'check Node, Redis, bd, the map, the agent programs and the lock').action(
    async (_, command: Command) => (await loadLongCommand('doctor')).doctor(command.optsWithGlobals<Flags>()),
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
