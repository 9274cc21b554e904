// Free of vitest, so that benchmarks and other scripts can use it too.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { BdLedger } from './bd-ledger.ts';
import { seedRecords, type SeedBead } from './bd-seed.ts';
import { until } from './wait.ts';

export const ROOT = join(import.meta.dirname, '../..');

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
  cwd?: string;
  /** One of the built commands; `rouse` unless given. */
  program?: string;
  /** A command that runs it, such as one that enters another host. */
  via?: string[];
}

/** A process that may still be running. Its output grows as it prints. */
export interface Started extends Omit<Result, 'status'> {
  child: ChildProcess;
  ended: Promise<Result>;
  stop(signal?: NodeJS.Signals): Promise<Result>;
}

export interface FolderOptions {
  /** Without it, the ledger is the embedded one. */
  createLedger?: (dir: string) => BdLedger;
  redisUrl: string;
  map?: Record<string, object>;
  /** The folder of the built commands; this checkout's unless given. */
  dist?: string;
}

/** A user's folder in which the built commands run. */
export function openFolder({ createLedger, redisUrl, map, dist = join(ROOT, 'dist') }: FolderOptions) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'rouse-test-')));
  const dir = join(base, 'project');
  mkdirSync(dir);
  const ledger = createLedger?.(dir);
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: base,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    BD_ACTOR: 'person',
    ROUSE_PORT: '0',
    ROUSE_WORK_DIR: join(base, 'work'),
    ...ledger?.env,
  };
  const running = new Set<Started>();
  /** Ends all that was started here, and removes the folder. */
  async function dispose() {
    await Promise.all([...running].map((each) => each.stop('SIGKILL')));
    rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  }

  function start(args: string[], options: RunOptions = {}): Started {
    const script = join(dist, `${options.program ?? 'rouse'}.cjs`);
    const [command = '', ...words] = [...(options.via ?? []), process.execPath, script, ...args];
    const child = spawn(command, words, {
      cwd: options.cwd ?? dir,
      env: { ...env, ...options.env },
    });
    const started: Started = {
      child,
      stdout: '',
      stderr: '',
      ended: new Promise((resolve) =>
        child.on('close', (status) => {
          running.delete(started);
          resolve({ status, stdout: started.stdout, stderr: started.stderr });
        }),
      ),
      stop(signal = 'SIGTERM') {
        child.kill(signal);
        return started.ended;
      },
    };
    child.stdout.setEncoding('utf8').on('data', (text) => (started.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (started.stderr += text));
    child.stdin.on('error', () => undefined).end(options.input);
    running.add(started);
    return started;
  }

  const run = (args: string[], options?: RunOptions) => start(args, options).ended;

  /** The stdout of a command that must succeed. */
  async function ok(args: string[], options?: RunOptions) {
    const { status, stdout, stderr } = await run(args, options);
    if (status !== 0) throw new Error(`rouse ${args.join(' ')} exited ${status}\n${stdout}${stderr}`);
    return stdout.trim();
  }

  function write(path: string, text: string | Buffer, mode = 0o644) {
    const file = join(dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
    return file;
  }

  /** Fills in `agentId` and `actor` (`LABEL-agent`) where an entry has none. */
  function setMap(entries: Record<string, object>) {
    const filled = Object.entries(entries).map(([label, entry]) => [
      label,
      label.startsWith('$') ? entry : { agentId: label, actor: `${label}-agent`, ...entry },
    ]);
    return write('agents/agent-map.json', JSON.stringify(Object.fromEntries(filled)));
  }
  if (map) setMap(map);

  /** What separate services need in order to find each other. */
  const fleetEnv = { REDIS_URL: redisUrl, ROUSE_PROJECT: `test-${randomBytes(6).toString('hex')}` };

  return {
    kind: ledger ? ('bd' as const) : ('embedded' as const),
    dispose,
    /** Holds `dir`, HOME and the workspaces. */
    base,
    dir,
    stateDir: join(dir, '.rouse'),
    /** Change it to change every later command's environment. */
    env,
    fleetEnv,
    /** The real bd, for a bd project. */
    ledger,
    start,
    run,
    ok,
    write,
    setMap,
    /** Has later commands use this checkout's build. */
    upgrade: () => void (dist = join(ROOT, 'dist')),
    // eslint-disable-next-line @typescript-eslint/no-explicit-any
    json: async (args: string[], options?: RunOptions): Promise<any> =>
      JSON.parse(await ok([...args, '--json'], options)),

    /** Starts one service as a process of its own, and waits until it has. */
    async serve(args: string[], options: RunOptions = {}) {
      const service = start(['serve', ...args], { ...options, env: { ...fleetEnv, ...options.env } });
      await until(
        () => service.stderr.includes('"Started ') || service.child.exitCode !== null,
        `serve ${args.join(' ')} to start`,
        60_000,
      );
      if (service.child.exitCode !== null)
        throw new Error(`serve ${args.join(' ')} ended: ${service.stderr}`);
      return service;
    },

    /** Adds many beads at once, and returns their ids in order. */
    async seed(beads: SeedBead[]) {
      if (ledger) return ledger.seed(beads);
      const records = seedRecords(beads);
      await ok(['import', '-'], { input: records.map((record) => JSON.stringify(record)).join('\n') });
      return records.map(({ id }) => id);
    },

    /** The text of a file in the evidence of a run, or of a bead's last run. */
    async evidence(id: string, name: string) {
      const out = join(base, 'evidence');
      const { run } = JSON.parse(await ok(['evidence', id, '--out', out, '--json'])).at(-1);
      return readFileSync(join(out, run.id, name), 'utf8');
    },

    /** Every bead with its comments, by id, as the ledger itself has them. */
    async beads() {
      const text = ledger ? ledger.bd('export') : await ok(['export']);
      const records = text
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      // bd's export only counts comments.
      for (const bead of records)
        if (ledger && bead.comment_count) bead.comments ??= ledger.json('comments', bead.id);
      return new Map(records.filter(({ id }) => id).map((bead) => [bead.id as string, bead]));
    },
  };
}

export type Project = ReturnType<typeof openFolder>;

/** A map entry that runs a shell script as its agent. */
export function script(text: string, more: object = {}) {
  return { runner: 'command', command: ['sh', '-c', text], backoffSeconds: 0, ...more };
}
