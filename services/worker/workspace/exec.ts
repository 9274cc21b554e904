import { stripVTControlCharacters } from 'node:util';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { commandEnvironment, type EnvironmentFields } from '../process/environment.ts';
import type { CommandOptions } from '../process/program.ts';
import { Tail } from '../process/tail.ts';
import { inWorkspace, widen, type Sandbox } from '../sandbox/sandbox.ts';
import { startIn } from '../sandbox/start.ts';
import type { WorkTree } from './work-tree.ts';

const KEPT_OF_OUTPUT = 2 ** 20;

export interface Place {
  /** The top of the workspace. */
  dir: string;
  cwd: string;
  /** With `repo`. */
  tree?: WorkTree;
  /** Folders outside the workspace that hold the program. */
  tools?: string[];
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
  /** Undefined runs them unconfined. */
  sandbox: Sandbox | undefined;
};

/** Runs programs with an entry's variables and time limit, and without a model's key. Throws once `signal` aborts. */
export function execFor(
  entry: EnvironmentFields & Pick<Agent, 'timeoutSeconds'>,
  options: ExecOptions,
): Exec {
  const { timeoutSeconds } = entry;
  return async (command, place) => {
    const sandbox = options.sandbox && widen(await inWorkspace(options.sandbox, place), place);
    const log = new Tail(KEPT_OF_OUTPUT);
    const program = await startIn(sandbox, {
      ...options,
      command,
      cwd: place.cwd,
      timeoutSeconds,
      env: { ...commandEnvironment(entry), ...options.env },
      onOutput(text, stream) {
        log.add(text);
        options.onOutput?.(text, stream);
      },
    });
    const { status, timedOut } = await program.ended;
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
