// What the two HWLAB commands share: JSON alone on stdout, a class for each failure, and no Redis or bd.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { signalChanges } from '../../services/ledger/change-signal.ts';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import { openWritableStore, type WritableStore } from '../../services/ledger/writable-store.ts';
import { findStateDir } from '../../shared/config/paths.ts';
import type { Failure, FailureClass } from '../../shared/domain/failure.ts';
import type { Skills } from '../../shared/domain/run.ts';
import { requireId, isSession, sessionView, type SessionRun } from '../../shared/domain/session.ts';
import { createClient, type Client } from '../../shared/protocol/client.ts';
import { STATE_FILE } from '../../shared/store/store.ts';
import { codeOf, messageOf, RouseError } from '../../shared/support/errors.ts';
import { printJson } from '../output/print.ts';

/** Names of commands and flags that ask for what a local dry run never does. */
const UNSAFE =
  /^(?:deploy|apply|run|start|serve|daemon)$|^--.*(?:token|secret|password|credential|kubeconfig|tunnel|deploy)/i;

export interface SessionFlags {
  stateDir?: string;
  agentSessionId: string;
  skillCommitId?: string;
  skillVersion?: string;
}

export interface SessionContext {
  store: WritableStore;
  client: Client;
  workDir: string;
  /** The session as it now stands. */
  session: () => SessionRun;
}

export class Blocker extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function skillsOf({ skillCommitId, skillVersion }: SessionFlags): Skills {
  return { commitId: skillCommitId?.trim() || null, version: skillVersion?.trim() || null };
}

export function withSkills(command: Command): Command {
  return command
    .option('--skill-commit-id <commit>', 'the commit that the skills come from; never inferred')
    .option('--skill-version <version>', 'their version; never inferred');
}

/** Adds a command whose reply is the session, with whatever more `work` returns. */
export function sessionCommand<Flags extends SessionFlags>(
  program: Command,
  name: string,
  work: (context: SessionContext, flags: Flags) => Promise<object | void> | object,
): Command {
  return program
    .command(name)
    .option('--state-dir <dir>', 'where sessions and evidence are kept (ROUSE_STATE_DIR)')
    .requiredOption('--agent-session-id <id>', 'agt_ and then letters, digits, dashes and underscores')
    .option('--json', 'accepted; the reply is always JSON')
    .action(async (flags: Flags) => {
      const id = flags.agentSessionId;
      requireId('agt', id);
      const stateDir = findStateDir(flags);
      const unknown = new RouseError('not_found', `There is no session ${id} in ${stateDir}.`);
      if (name !== 'create' && !existsSync(join(stateDir, STATE_FILE))) throw unknown;
      const store = await openWritableStore(
        { stateDir, mapFile: '' },
        { create: true, agentMap: async () => undefined },
      );
      signalChanges(store);
      const session = (): SessionRun => {
        const run = store.runs.get(id);
        if (!isSession(run)) throw unknown;
        return run;
      };
      try {
        const client = createClient(directTransport(store), { actor: program.name() });
        const more = await work({ store, client, workDir: join(stateDir, 'workspaces'), session }, flags);
        printJson({ ok: true, ...sessionView(session()), ...more });
      } finally {
        await store.close();
      }
    });
}

function failureOf(error: unknown): Failure {
  if (error instanceof Blocker) return error.failure;
  if (!(error instanceof CommanderError)) {
    const kind: FailureClass = ['unavailable', 'internal'].includes(codeOf(error))
      ? 'environment_blocker'
      : 'contract_blocker';
    return { class: kind, message: messageOf(error) };
  }
  // Only the name is repeated: what follows an `=` may be a secret.
  const [, unknown] = /^error: unknown (?:command|option) '([^'=]*)/.exec(error.message) ?? [];
  if (unknown && UNSAFE.test(unknown))
    return {
      class: 'safety_blocker',
      message: `'${unknown}' is refused: a dry run takes no secret, deploys nothing and does not stay running.`,
    };
  const message = error.code === 'commander.help' ? 'Name a command. See --help.' : error.message;
  return {
    class: 'contract_blocker',
    message: unknown ? `There is no '${unknown}'. See --help.` : message.replace(/^error: /, ''),
  };
}

/** `define` adds the commands. */
export async function runHwlabProgram(
  name: string,
  description: string,
  define: (program: Command) => void,
): Promise<void> {
  const program = new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput({ writeOut: (text) => process.stderr.write(text), outputError: () => undefined });
  define(program);
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return printJson({ ok: true });
    const { class: kind, message } = failureOf(error);
    printJson({ ok: false, error: { class: kind, message } });
    process.exitCode = 1;
  }
}
