// What an agent, and what `setup`, a hook or a check, may reach. docs/sandbox.md is the user's account of it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { grantsOf } from '../../../shared/config/grants.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { packagePath } from '../../../shared/support/package.ts';
import { readIfThere } from '../git/git-dir.ts';
import type { Repository } from '../git/repository.ts';
import type { RunSpec } from '../runners/runner.ts';
import type { PoolKind } from '../workspace/pool.ts';
import type { WorkTree } from '../workspace/work-tree.ts';
import { cacheFolder } from './caches.ts';
import { thisHost } from './host.ts';
import type { PathRules } from './layout.ts';
import { programFiles } from './program-files.ts';
import { filesOfProgram } from './tools.ts';

/** Paths are the host's, and appear in the same place. `tools` adds to the system's and the user's toolchains. */
export interface Sandbox extends PathRules {
  /** Rouse's folder for the project on this host. */
  workDir: string;
  cache: string;
  /** Files of which the program gets a copy. */
  copies: string[];
  /** Undefined leaves the network open. */
  hosts?: string[];
  /** The entry's own settings, which win over those of the sandbox. */
  vars: Record<string, string>;
}

export interface SandboxOptions {
  workDir: string;
  /** Whose package caches it uses. */
  kind: PoolKind;
}

export type SandboxEntry = Pick<Agent, 'runner' | 'sandbox' | 'mapDir' | 'vars'>;

const inHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

/** An object folder, with those that it borrows from and the LFS content beside each. git follows five levels. */
function objectStores(objects: string, depth = 0): string[] {
  const listed = depth > 5 ? '' : String(readIfThere(join(objects, 'info/alternates')) ?? '');
  const borrowed = listed.split('\n').filter((line) => line && !line.startsWith('#'));
  return [
    objects,
    join(dirname(objects), 'lfs/objects'),
    ...borrowed.flatMap((line) => objectStores(resolve(objects, line), depth + 1)),
  ];
}

/** What the `.git` in a work tree of the repository refers to. */
function borrowedBy({ objectDirs, lfsDir, settings }: Repository): string[] {
  const rules = ['core.excludesfile', 'core.attributesfile'].flatMap((key) => settings.get(key) ?? []);
  return [...objectStores(objectDirs[0]), join(lfsDir, 'objects'), ...rules.map(inHome)];
}

/** For `setup`, hooks and checks. Undefined if the entry runs unconfined, or if the container is the boundary. */
export function commandSandbox(entry: SandboxEntry, { workDir, kind }: SandboxOptions): Sandbox | undefined {
  const grants = grantsOf(entry);
  if (!grants || thisHost().isContainer) return undefined;
  const { personal, secret } = thisHost();
  const absolute = (path: string): string => resolve(entry.mapDir, inHome(path));
  return {
    workDir,
    cache: cacheFolder(workDir, kind),
    tools: [],
    personal,
    read: grants.read.map(absolute),
    write: grants.write.map(absolute),
    moved: [],
    secret: [...secret, workDir],
    copies: [],
    hosts: grants.hosts,
    vars: entry.vars,
  };
}

/** The same sandbox, with more to read and write. */
export function widen(sandbox: Sandbox, more: Partial<Pick<Sandbox, 'tools' | 'read' | 'write'>>): Sandbox {
  const { tools = [], read = [], write = [] } = more;
  return {
    ...sandbox,
    tools: [...sandbox.tools, ...tools],
    read: [...sandbox.read, ...read],
    write: [...sandbox.write, ...write],
  };
}

/** The objects that a work tree and its submodules borrow, and those that Rouse has staged for a hook. */
async function borrowedByTree(tree: WorkTree): Promise<string[]> {
  const inner = (await tree.submodules()).flatMap((submodule) => submodule.tree ?? []);
  const ofInner = await Promise.all(inner.map(borrowedByTree));
  return [...borrowedBy(tree.repository), join(tree.gitDir, 'objects'), ...ofInner.flat()];
}

/** The same sandbox, for work in `dir`. Of the user's repository it sees the history, and no settings or files. */
export async function inWorkspace(
  sandbox: Sandbox,
  { dir, tree }: { dir: string; tree?: WorkTree },
): Promise<Sandbox> {
  const { top, commonDir } = tree?.repository.local ?? {};
  return {
    ...widen(sandbox, { write: [dir], read: tree && (await borrowedByTree(tree)) }),
    personal: [...sandbox.personal, ...[top, commonDir].flatMap((folder) => folder ?? [])],
  };
}

/** For the agent's own program. A gateway runs the agent's commands itself, so its client gains nothing from one. */
export async function agentSandbox(
  spec: RunSpec<Agent>,
  { workDir, socket, tree }: { workDir: string; socket?: string; tree?: WorkTree },
): Promise<Sandbox | undefined> {
  const { agent, workspace, scratch, binDir, conversationDir } = spec;
  const sandbox = agent.gateway ? undefined : commandSandbox(agent, { workDir, kind: 'runs' });
  if (!sandbox) return undefined;
  const { settings, copies, logins, conversations } = programFiles(spec);
  const ownFolders = ['dist', 'node_modules', 'package.json'].map((name) => packagePath(name));
  // The run's `bd` and `rouse` are scripts that start this Node on this package.
  const rouse = [process.execPath, packagePath('dist/rouse.cjs')].flatMap((file) =>
    filesOfProgram(file, homedir()),
  );

  const kept = conversationDir ? conversations.map((to) => ({ from: conversationDir, to })) : [];
  return {
    ...widen(await inWorkspace(sandbox, { dir: workspace, tree }), {
      tools: [...rouse, ...ownFolders, agent.mapDir],
      read: [binDir, ...(socket ? [dirname(socket)] : []), ...settings],
      write: [scratch, ...(conversationDir ? [conversationDir] : []), ...logins.filter(existsSync)],
    }),
    copies,
    moved: kept,
  };
}
