import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { statsOf } from '../git/raw-path.ts';
import { repositoryDirOf, shortHash } from '../git/repository.ts';
import { grantedVariables } from '../process/environment.ts';
import { removeCopies } from './copies.ts';
import { removeTree } from './files.ts';
import { poolOf, Slot } from './pool.ts';
import { readRecord, writeRecord } from './record.ts';

const FORMAT = 2;
/** Format 1 had neither `slot` nor `dir`: its files, with or without a `.git`, are in the run's own folder. */
const READABLE_FORMATS = [1, FORMAT];
const TAG_FILE = 'run.json';
const LOCK_FILE = 'lock';
/** macOS allows 104 bytes, and Linux 108. */
const MAX_SOCKET_PATH = 103;

/** What another worker needs to know to save the work, should this one die. */
export interface Tag extends Partial<Pick<Agent, 'repo' | 'merge' | 'deliver' | 'actor'>> {
  runId: string;
  role: string;
  beadId?: string;
  /** The names of the variables whose values the run masks. */
  env?: string[];
  /** With `repo`: its place in a pool. */
  slot?: string;
  /** Without `repo`: its files, if they are not in the run's own folder. */
  dir?: string;
  /** `saved`: it may go. `kept`: it holds work that could not be saved, and is left for a person. */
  work?: 'saved' | 'kept';
  /** When it was kept, and its size then. */
  kept?: { at: string; bytes: number };
}

export function foldersOf(root: string): Pick<Workspace, 'dir' | 'scratch' | 'binDir'> {
  return { dir: join(root, 'work'), scratch: join(root, 'scratch'), binDir: join(root, 'bin') };
}

function socketOf(runId: string): string {
  const inside = (dir: string): string => join(dir, `rouse-${runId}`, 'socket');
  return inside(Buffer.byteLength(inside(tmpdir())) <= MAX_SOCKET_PATH ? tmpdir() : '/tmp');
}

/** The same path for each run of a bead, if it is free, since agent programs tie a conversation to its folder. */
function reserveBeadFolder(workDir: string, beadId: string): string | undefined {
  const dir = join(workDir, `bead-${shortHash(beadId)}`);
  return mkdirSync(dir, { recursive: true }) === undefined ? undefined : dir;
}

const readTag = (root: string): Tag | undefined => readRecord<Tag>(join(root, TAG_FILE), READABLE_FORMATS);

/** A run's own folder. Its worker holds a kernel lock on it, so a free lock marks one that a crash has left. */
export class Workspace {
  readonly scratch: string;
  readonly binDir: string;
  /** Where the files of a workspace that is kept are. */
  readonly keptDir: string;
  /** Elsewhere, because a socket's path must be short. */
  readonly socket: string;
  /** With `repo`: the warm workspace that holds its files. */
  slot?: Slot;

  private constructor(
    readonly root: string,
    readonly tag: Tag,
    private readonly lock: FileLock,
  ) {
    ({ dir: this.keptDir, scratch: this.scratch, binDir: this.binDir } = foldersOf(root));
    this.socket = socketOf(tag.runId);
  }

  static create(
    workDir: string,
    agent: Agent,
    { runId, beadId }: { runId: string; beadId: string },
  ): Workspace {
    const { role, repo, merge, deliver, actor } = agent;
    const env = Object.keys(grantedVariables(agent));
    const root = join(workDir, runId);
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const tag: Tag = { runId, beadId, role, repo, merge, deliver, actor, env };
    const workspace = new Workspace(root, tag, new FileLock(join(root, LOCK_FILE)));
    try {
      workspace.lock.tryTake();
      if (repo) workspace.slot = Slot.acquire(poolOf(repositoryDirOf(workDir, repo), 'runs', agent), beadId);
      else tag.dir = reserveBeadFolder(workDir, beadId);
      tag.slot = workspace.slot?.root;
      workspace.writeTag();
      for (const dir of [workspace.scratch, workspace.binDir]) mkdirSync(dir);
      if (!repo && !tag.dir) mkdirSync(workspace.dir);
    } catch (error) {
      workspace.leave();
      throw error;
    }
    return workspace;
  }

  static list(workDir: string): { root: string; tag: Tag }[] {
    return (existsSync(workDir) ? readdirSync(workDir) : []).flatMap((name) => {
      const root = join(workDir, name);
      const tag = readTag(root);
      return tag ? { root, tag } : [];
    });
  }

  /** Takes over, one at a time, the wanted workspaces that no live worker holds. */
  static *abandoned(workDir: string, isWanted: (tag: Tag) => boolean): Generator<Workspace> {
    for (const { root, tag } of Workspace.list(workDir)) {
      if (!isWanted(tag) || !existsSync(root)) continue;
      const lock = new FileLock(join(root, LOCK_FILE));
      const current = lock.tryTake() && readTag(root);
      if (current) yield new Workspace(root, current, lock);
      else lock.close();
    }
  }

  get workDir(): string {
    return dirname(this.root);
  }

  /** The top of the agent's files. */
  get dir(): string {
    return this.slot?.isHeld ? this.slot.dir : (this.tag.dir ?? this.keptDir);
  }

  writeTag(): void {
    writeRecord(join(this.root, TAG_FILE), FORMAT, this.tag);
  }

  /** All of the work is safe elsewhere, so its place in the pool may be used again. */
  async markSaved(): Promise<void> {
    this.tag.work = 'saved';
    this.writeTag();
    await this.#removeCopies();
    if (this.slot?.isHeld) this.slot.update({ work: undefined });
  }

  /** Moves the files into the run's own folder, without the copied ones, and leaves them for a person. */
  async keep(): Promise<void> {
    const { slot, tag, dir, keptDir } = this;
    await this.#removeCopies();
    if (!statsOf(keptDir) && statsOf(dir)) renameSync(dir, keptDir);
    [tag.work, tag.dir] = ['kept', undefined];
    this.writeTag();
    if (slot?.isHeld) await slot.empty();
  }

  /** The tag goes after the files, so that a removal which is cut short is taken up again, and before the lock, so that no other is. */
  async remove(): Promise<void> {
    await this.markSaved();
    const { root, tag, keptDir } = this;
    // Once the bead's folder is free, another run may take it, so the tag must stop naming it at once.
    if (tag.dir && !statsOf(keptDir) && statsOf(tag.dir)) renameSync(tag.dir, keptDir);
    tag.dir = undefined;
    this.writeTag();
    const inside = readdirSync(root).filter((name) => name !== TAG_FILE && name !== LOCK_FILE);
    await Promise.all([...inside.map((name) => join(root, name)), dirname(this.socket)].map(removeTree));
    rmSync(join(root, TAG_FILE));
    await removeTree(root);
  }

  leave(): void {
    this.slot?.release();
    this.lock.close();
  }

  async #removeCopies(): Promise<void> {
    if (this.slot?.isHeld) await removeCopies(this.slot.dir, this.slot.state.work?.copies ?? []);
  }
}
