// Starts a program in a sandbox. There is no fallback: if the sandbox cannot start, neither does the program.
import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, basename, dirname, join } from 'node:path';
import { Masker } from '../process/mask.ts';
import { startProgram, type CommandOptions, type Program } from '../process/program.ts';
import { bubblewrap } from './bubblewrap.ts';
import { cacheSettings, cacheVariables } from './caches.ts';
import { makeCompileCachesIn } from './compiled-code.ts';
import { layoutFor } from './defaults.ts';
import { SandboxError } from './error.ts';
import { thisHost } from './host.ts';
import { STARTED_FILE, type Job, type Launcher, type Wrapped } from './launcher.ts';
import { trace, withOneLookAtEachPath } from './paths.ts';
import { requireGuardedRedis } from './redis-guard.ts';
import type { Sandbox } from './sandbox.ts';
import { seatbelt } from './seatbelt.ts';
import { makeTempFolder } from './temp-folder.ts';
import { uvPythons } from './tools.ts';

const LAUNCHERS: Partial<Record<NodeJS.Platform, Launcher>> = { linux: bubblewrap, darwin: seatbelt };
const PROBE_SECONDS = 30;

type Launch = Pick<CommandOptions, 'command' | 'cwd' | 'env'>;

/** Puts into the program's own folder what it finds there at its start. */
function furnish({ root, layout, home }: Job, { copies, cache }: Sandbox): void {
  const place = (path: string, make: (file: string) => void): void => {
    if (!layout.isOwn(path) || existsSync(join(root, path))) return;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    make(join(root, path));
  };
  const inRealFolder = (path: string): string => join(trace(dirname(path)).real, basename(path));
  for (const dir of ['/tmp', '/var/tmp', home]) mkdirSync(join(root, dir), { recursive: true });
  for (const file of copies.filter((each) => trace(each).kind === 'file'))
    place(inRealFolder(file), (copy) => copyFileSync(file, copy));
  for (const [name, text] of Object.entries(cacheSettings(cache)))
    place(inRealFolder(join(home, name)), (file) => writeFileSync(file, text));
  // Last, since a link leads out of the folder for as long as this process is the one that follows it.
  for (const { path, target } of layout.links) place(path, (link) => symlinkSync(target, link));
}

function jobFor(sandbox: Sandbox, launch: Launch, root: string): Job {
  const namedHome = launch.env.HOME ?? homedir();
  const home = trace(namedHome).real;
  mkdirSync(sandbox.cache, { recursive: true, mode: 0o700 });
  const own = Object.entries(cacheVariables(sandbox.cache)).filter(([name]) => !(name in sandbox.vars));
  // uv looks for Pythons in Rouse's cache, and then on PATH.
  const path = [launch.env.PATH ?? '/usr/bin:/bin', ...uvPythons(home)].join(delimiter);
  const env = { ...launch.env, ...Object.fromEntries(own), PATH: path };
  makeCompileCachesIn(sandbox.write);
  const rules = { ...sandbox, write: [...sandbox.write, sandbox.cache] };
  const layout = withOneLookAtEachPath(() => layoutFor(rules, launch, namedHome));
  const job = { command: launch.command, cwd: launch.cwd, env, root, home, hosts: sandbox.hosts, layout };
  furnish(job, sandbox);
  return job;
}

/** Like `startProgram`, in the sandbox if there is one. It and `ended` throw a `SandboxError` if that cannot start. */
export async function startIn(sandbox: Sandbox | undefined, options: CommandOptions): Promise<Program> {
  if (!sandbox) return startProgram(options);
  const launcher = LAUNCHERS[process.platform];
  if (!launcher) throw new SandboxError(`Rouse has no sandbox for ${process.platform}`, 'Run it on Linux');
  // What a program wrote there would go to its own folder, and be lost without a word.
  const missing = sandbox.write.find((path) => !existsSync(path));
  if (missing) throw new SandboxError(`The sandbox is to write ${missing}, which does not exist`, 'Make it');
  await requireGuardedRedis(thisHost().redisUrl, sandbox.hosts);

  const temp = makeTempFolder(sandbox.workDir);
  let wrapped: Wrapped | undefined;
  const cleanUp = (): void => {
    wrapped?.close?.();
    // Nothing waits for this, and a later sweep takes what it leaves.
    void temp.remove().catch(() => undefined);
  };
  try {
    wrapped = await launcher.wrap(jobFor(sandbox, options, temp.root));
    const program = await startProgram({ ...options, command: wrapped.command, env: wrapped.env });
    const ended = program.ended.then((exit) => {
      const complaint = exit.status !== 0 && launcher.complaint.exec(exit.stderr)?.[0];
      if (complaint && !existsSync(join(temp.root, STARTED_FILE)))
        throw new SandboxError(`The sandbox cannot start (${complaint})`, launcher.fixFor(complaint));
      return exit;
    });
    return { ...program, ended: ended.finally(cleanUp) };
  } catch (error) {
    cleanUp();
    throw error;
  }
}

const proven = new Set<string>();

/** Throws a `SandboxError` unless a sandbox like this one can start here. Only its first success starts a process. */
export async function requireSandbox(sandbox: Sandbox | undefined): Promise<void> {
  const kind = JSON.stringify(sandbox?.hosts ?? 'open');
  if (!sandbox || proven.has(kind)) return;
  const probe = await startIn(sandbox, {
    command: ['/bin/sh', '-c', ':'],
    cwd: '/',
    env: {},
    timeoutSeconds: PROBE_SECONDS,
    signal: new AbortController().signal,
    masker: new Masker({}),
  });
  const { status, stderr } = await probe.ended;
  if (status !== 0)
    throw new SandboxError(`The sandbox cannot start (${stderr.trim() || `status ${status}`})`, 'Mend that');
  proven.add(kind);
}
