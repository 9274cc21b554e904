// What the definitions of commands share.
import { InvalidArgumentError, type Command } from 'commander';
import type { PathFlags } from '../../shared/config/paths.ts';
import type { CommandContext, ConnectOptions } from '../connect.ts';
import type { load } from '../long.ts';

export interface Flags extends PathFlags {
  json?: boolean;
}

/** Adds a command that can print JSON. `usage` is its name and its arguments. */
export function define(program: Command, usage: string, description: string, ...examples: string[]): Command {
  return withExamples(program.command(usage), ...examples)
    .description(description)
    .option('--json', 'print JSON');
}

export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  ${example}`).join('\n');
  return lines
    ? command.addHelpText('after', `\nExample${examples.length > 1 ? 's' : ''}:\n${lines}`)
    : command;
}

/** Adds `--keys`, whose variables are set before the command's action starts. */
export function withKeys(command: Command): Command {
  return command
    .option('--keys <file>', 'a file of NAME=VALUE lines to add to the environment')
    .hook('preAction', async () => {
      const { keys } = command.opts<{ keys?: string }>();
      if (keys !== undefined) (await import('../keys-file.ts')).loadKeys(keys);
    });
}

/** An action that needs a client of the ledger. `work` gets the flags, global ones too, and then the arguments. */
export function clientAction<F extends Flags, Args extends unknown[]>(
  work: (context: CommandContext, flags: F, ...args: Args) => Promise<void>,
  create?: ConnectOptions['create'],
): (this: Command) => Promise<void> {
  return async function () {
    const flags = this.optsWithGlobals<F>();
    const { withClient } = await import('../connect.ts');
    const args = this.processedArgs as Args;
    const typed = [...args, ...Object.values(this.opts<Record<string, unknown>>())].flat();
    await withClient({ stateDir: flags.stateDir, map: flags.map, create, typed }, (context) =>
      work(context, flags, ...args),
    );
  };
}

export async function loadLongCommand<Name extends keyof typeof load>(
  name: Name,
): Promise<Awaited<ReturnType<(typeof load)[Name]>>> {
  return (await (await import('../long.ts')).load[name]()) as Awaited<ReturnType<(typeof load)[Name]>>;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export function priority(text: string): number {
  if (!/^p?[0-4]$/i.test(text)) throw new InvalidArgumentError('Expected 0 (highest) to 4.');
  return Number(text.at(-1));
}

/** For a flag that may be repeated, or hold several values between commas as bd's do. */
export function several(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

/** Commander takes whatever follows a flag as its value, even the next flag. */
export function word(text: string): string {
  if (text === '' || text.startsWith('--')) throw new InvalidArgumentError('Expected a value.');
  return text;
}
