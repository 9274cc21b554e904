import { spawn } from 'node:child_process';
import {
  closeSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import which from 'which';
import { RouseError } from '../../../../shared/support/errors.ts';
import { exitStatus, signalGroup } from '../../../../shared/support/signals.ts';
import { oneLine } from '../../../../shared/support/text.ts';
import { SECOND, sleep } from '../../../../shared/support/time.ts';
import type { BdCall, BdResult, Timing } from '../upstream.ts';
import { BdPace } from './pace.ts';

/**
 * The shell script that runs bd. The shell holds the lock (descriptor 3) for exactly as long as bd runs, and
 * does not pass it to bd, whose database server would inherit it. Descriptor 4 is a pipe that closes if Rouse
 * dies. bd then gets `limit` seconds to finish its write before it is killed.
 */
const GUARD = `
limit=$1; shift
(read -r done <&4 || { sleep "$limit"; kill -KILL 0; }) 3>&- >/dev/null 2>&1 &
"$@" 3>&- 4>&-
exit $?`;

/** What bd says when another bd, such as a person's, has the database. Nothing was written, so the call is repeated. */
const BUSY = /database is locked|another process holds|exclusive lock|lock busy|locked by another/i;

/** Spares the user side effects of Rouse's many calls. Their environment can turn these back on. */
const QUIET = { BD_DOLT_AUTO_PUSH: 'false', BD_EXPORT_GIT_ADD: 'false', BD_DISABLE_METRICS: '1' };

/** Overrides the settings with which `bd list` would show only part of the ledger, or another ledger. */
const UNFILTERED = {
  BD_DIRECTORY_LABELS: '{}',
  BEADS_MAX_ROWS: '0',
  BD_ROUTING_MODE: 'explicit',
  BD_ROUTING_DEFAULT: '.',
};

/** A call may take this many times as long as the last of its kind suggests, on top of the usual deadline. */
const SLOWDOWN_ALLOWED = 4;

export function findBd(beadsDir: string): string {
  const path = which.sync('bd', { nothrow: true });
  if (path) return path;
  throw new RouseError(
    'invalid',
    `The ledger in ${beadsDir} (BEADS_DIR) needs bd, which is not on PATH. Install the version that wrote it: https://github.com/gastownhall/beads (to use Rouse's own ledger instead, set ROUSE_LEDGER=embedded).`,
  );
}

/** Runs the user's own bd. The caller holds the lock whose descriptor is given. */
export class BdProgram {
  /** When the last call ended, on the monotonic clock; Infinity during one. */
  busyUntil = -Infinity;
  readonly timings = new Map<string, Timing>();
  readonly pace = new BdPace();
  readonly #usersEnv: NodeJS.ProcessEnv;

  constructor(
    readonly path: string,
    readonly beadsDir: string,
    private readonly lockFd: () => number,
    private readonly usualDeadlineMs: number,
  ) {
    const { BD_JSON_ENVELOPE: _envelope, ROUSE_TOKEN: _token, REDIS_URL: _redis, ...env } = process.env;
    this.#usersEnv = { ...QUIET, ...env, NO_COLOR: '1' };
  }

  get calls(): number {
    return [...this.timings.values()].reduce((sum, { calls }) => sum + calls, 0);
  }

  deadlineMs({ deadlineFactor = 1, workload }: Pick<BdCall, 'deadlineFactor' | 'workload'>): number {
    const expectedMs = workload ? this.pace.expectedMs(workload) : 0;
    return this.usualDeadlineMs * deadlineFactor + SLOWDOWN_ALLOWED * expectedMs;
  }

  /** A text that identifies the bd binary, and changes when that is replaced. */
  fingerprint(): string {
    const path = realpathSync(this.path);
    return `${path} ${statSync(path).ctimeMs}`;
  }

  /** Runs bd, and tries again while its database is busy. A failed call is returned; one that times out throws. */
  async call(call: BdCall): Promise<BdResult> {
    await this.pace.giveWay('call');
    const deadline = performance.now() + this.deadlineMs(call);
    for (let pause = 25; ; pause = Math.min(pause * 2, SECOND)) {
      const result = await this.#spawn(call, deadline - performance.now());
      const busy = result.status !== 0 && BUSY.test(result.stderr);
      if (!busy || performance.now() + 2 * pause > deadline) return result;
      await sleep(pause);
    }
  }

  /** Runs bd on the user's own terminal and in their directory, for as long as it takes. */
  interactive(args: readonly string[]): Promise<number> {
    const child = spawn('/bin/sh', ['-c', '"$@" 3>&-; exit $?', 'bd', this.path, ...args], {
      env: { ...process.env, BEADS_DIR: this.beadsDir },
      stdio: ['inherit', 'inherit', 'inherit', this.lockFd()],
    });
    return exitStatus(child);
  }

  async #spawn(call: BdCall, limitMs: number): Promise<BdResult> {
    const { args, actor, stdin = '', files = [], workload, asUser } = call;
    // bd's output goes to files, because a server that it leaves running would hold a pipe open.
    const dir = mkdtempSync(join(tmpdir(), 'rouse-bd-'));
    const file = (name: string | number): string => join(dir, String(name));
    this.busyUntil = Infinity;
    const started = performance.now();
    try {
      files.forEach((text, index) => writeFileSync(file(index), text));
      writeFileSync(file('in'), stdin);
      const streams = [openSync(file('in'), 'r'), openSync(file('out'), 'w'), openSync(file('err'), 'w')];
      const argv = args.map((arg) => arg.replace(/\0(\d+)$/, (_, index: string) => file(index)));
      const limit = String(Math.ceil(limitMs / SECOND));
      let child;
      try {
        child = spawn(
          '/bin/sh',
          ['-c', GUARD, 'bd', limit, this.path, ...(actor ? [`--actor=${actor}`] : []), ...argv],
          {
            cwd: asUser ? undefined : dirname(this.beadsDir),
            env: { ...this.#usersEnv, ...(!asUser && { ...UNFILTERED, BEADS_DIR: this.beadsDir }) },
            detached: true,
            stdio: [...streams, this.lockFd(), 'pipe'],
          },
        );
      } finally {
        streams.forEach((fd) => closeSync(fd));
      }
      const lifeline = (child.stdio[4] as NodeJS.WritableStream).on('error', () => undefined);
      const timer = setTimeout(() => signalGroup(child, 'SIGKILL'), limitMs);
      const status = await exitStatus(child).finally(() => clearTimeout(timer));
      lifeline.end('\n');
      const ms = performance.now() - started;
      if (status === 137 && ms >= limitMs - 50) {
        this.pace.forget();
        throw new RouseError('unavailable', `'bd ${args[0] ?? ''}' did not answer within ${limit} s.`);
      }
      if (workload) this.pace.measured(workload, ms, status === 0);
      return { status, stdout: readFileSync(file('out'), 'utf8'), stderr: readFileSync(file('err'), 'utf8') };
    } finally {
      this.busyUntil = performance.now();
      this.#count(args[0] ?? '', this.busyUntil - started);
      rmSync(dir, { recursive: true, force: true });
    }
  }

  #count(command: string, ms: number): void {
    const { calls = 0, totalMs = 0, longestMs = 0 } = this.timings.get(command) ?? {};
    this.timings.set(command, {
      calls: calls + 1,
      totalMs: totalMs + ms,
      longestMs: Math.max(longestMs, ms),
    });
    this.pace.wasBusy(ms);
  }
}

export function bdFailure(command: string | undefined, { status, stdout, stderr }: BdResult): RouseError {
  const how = status === 0 ? 'gave an answer that makes no sense' : `failed with status ${status}`;
  return new RouseError(
    'unavailable',
    `'bd ${command ?? ''}' ${how}: ${oneLine(`${stderr} ${stdout}`, 400) || 'no output'}`,
  );
}
