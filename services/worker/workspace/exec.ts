import { stripVTControlCharacters } from 'node:util';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { commandEnvironment, type EnvironmentFields } from '../process/environment.ts';
import { runCommand, type CommandOptions } from '../process/program.ts';
import { Tail } from '../process/tail.ts';

const KEPT_OF_OUTPUT = 2 ** 20;

export interface Place {
  /** The top of the workspace. */
  dir: string;
  cwd: string;
}

export interface Verdict {
  passed: boolean;
  /** Such as `failed with status 1`. */
  how: string;
  /** The end of both streams, with secrets masked. */
  output: string;
}

/** Runs `setup` or a hook in a workspace. Workspaces start no other program than git. */
export type Exec = (command: readonly string[], place: Place) => Promise<Verdict>;

export type ExecOptions = Pick<
  CommandOptions,
  'signal' | 'masker' | 'killGraceMs' | 'beforeStart' | 'onOutput'
> & {
  env?: Record<string, string>;
};

/** Runs programs with an entry's variables and time limit, and without a model's key. Throws once `signal` aborts. */
export function execFor(
  entry: EnvironmentFields & Pick<Agent, 'timeoutSeconds'>,
  options: ExecOptions,
): Exec {
  const { timeoutSeconds } = entry;
  return async (command, { cwd }) => {
    const log = new Tail(KEPT_OF_OUTPUT);
    const { status, timedOut } = await runCommand({
      ...options,
      command,
      cwd,
      timeoutSeconds,
      env: { ...commandEnvironment(entry), ...options.env },
      onOutput(text, stream) {
        log.add(text);
        options.onOutput?.(text, stream);
      },
    });
    options.signal.throwIfAborted();
    const how = timedOut
      ? `timed out after ${timeoutSeconds} s`
      : status === 0
        ? 'passed'
        : `failed with status ${status}`;
    return { passed: status === 0 && !timedOut, how, output: log.text() };
  };
}

const QUOTED_OF_OUTPUT = 3000;

/** A sentence on how a program ended, and then the end of what it printed. */
export function describeVerdict(subject: string, { how, output }: Verdict): string {
  const plain = stripVTControlCharacters(output).trim();
  const quoted =
    plain.length > QUOTED_OF_OUTPUT ? plain.slice(-QUOTED_OF_OUTPUT).replace(/^.*\n/, '') : plain;
  return quoted ? `${subject} ${how}:\n${quoted}` : `${subject} ${how}.`;
}
