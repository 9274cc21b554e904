// Sends to a receiver that is a command. It is the user's own, so it runs unconfined and with Rouse's environment.
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { RouseError } from '../../shared/support/errors.ts';
import { spawnGuarded, type Guarded } from '../../shared/support/guard.ts';
import { newId } from '../../shared/support/ids.ts';
import { openOutputPipes } from '../../shared/support/pipes.ts';
import { SECOND } from '../../shared/support/time.ts';
import { DeliveryError, Refusal, type Send } from './delivery.ts';

const KEPT_STDERR = 8000;
/** The status for bad input, from sysexits.h. */
const EX_DATAERR = 65;

/** A nameless file. Unlike the socket that Node calls a pipe, a script can open it as `/dev/stdin`. */
function openInput(text: string): number {
  const dir = mkdtempSync(join(tmpdir(), 'rouse-notify-'));
  try {
    writeFileSync(join(dir, 'event'), text);
    return openSync(join(dir, 'event'), 'r');
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function start(command: readonly string[], cwd: string, input: string): Promise<Guarded> {
  const stdin = openInput(input);
  try {
    const pipes = await openOutputPipes();
    return spawnGuarded(command, {
      mark: ['ROUSE_GUARD', newId('guard')],
      cwd,
      env: process.env,
      stdin,
      pipes,
    });
  } finally {
    closeSync(stdin);
  }
}

export function runnerFor(command: readonly string[], cwd: string): Send {
  const [name = ''] = command;
  if (!which.sync(name, { nothrow: true }))
    throw new RouseError('invalid', `The program '${name}' is missing, or not executable.`);

  return async (notification, signal) => {
    const program = await start(command, cwd, `${JSON.stringify(notification)}\n`);
    let said = '';
    program.stdout.resume();
    program.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (said = (said + text).slice(-KEPT_STDERR)));
    const stop = (): void => program.stop(SECOND);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    const status = await program.ended;
    // A script that traps the signal may exit 0 without having sent anything.
    signal.throwIfAborted();
    if (status === 0) return;
    const lastLine = said.trim().split('\n').at(-1);
    const Failure = status === EX_DATAERR ? Refusal : DeliveryError;
    throw new Failure(`It exited with ${status}${lastLine ? `: ${lastLine}` : '.'}`);
  };
}
