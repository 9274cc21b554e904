// Warm workspaces. A new one is made only when all are in use, so there are as many as there are slots.
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { grantsOf } from '../../../shared/config/grants.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { WorkspaceFields } from '../../../shared/config/workspace-fields.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { newId } from '../../../shared/support/ids.ts';
import type { Start } from '../git/commit-work.ts';
import { REPOSITORIES, shortHash } from '../git/repository.ts';
import { removeTree } from './files.ts';
import { readRecord, writeRecord } from './record.ts';

const FORMAT = 1;
const STATE_FILE = 'slot.json';
const LOCK_FILE = 'lock';

/** An agent has never written in a check's workspace. */
export type PoolKind = 'runs' | 'checks';

export type WorkspaceEntry = WorkspaceFields & Partial<Pick<Agent, 'env' | 'vars' | 'runner' | 'sandbox'>>;

/** What `setup` makes may depend on any of these fields, so entries share a pool only if they agree on them. */
export function poolOf(repositoryDir: string, kind: PoolKind, entry: WorkspaceEntry): string {
  const { setup, setupInputs, cwd, copy, env, vars, runner = 'command', sandbox } = entry;
  // An unconfined entry must never run what a confined `setup` has made.
  const grants = grantsOf({ runner, sandbox });
  return join(
    repositoryDir,
    kind,
    setup ? shortHash([setup, setupInputs, cwd, copy, env, vars, grants]) : 'plain',
  );
}

export interface SlotState {
  /** Stands for the settings that its files were written under. Unset while they are being changed. */
  fingerprint?: string;
  /** The commit on which `setup` last passed. */
  setupAt?: string;
  lastBead?: string;
  /** Set while it holds work that is not safe elsewhere. `owner` is the run's own folder. */
  work?: { owner: string; start: Start; copies: string[] };
}

const readState = (root: string): SlotState => readRecord<SlotState>(join(root, STATE_FILE), [FORMAT]) ?? {};
const usedAt = (root: string): number =>
  statSync(join(root, STATE_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const foldersIn = (dir: string): string[] =>
  existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];

/** One place in a pool. Its holder has a kernel lock on it, which a crash frees. */
export class Slot {
  /** The work tree. */
  readonly dir: string;
  state: SlotState;
  #held = true;

  private constructor(
    readonly root: string,
    private readonly lock: FileLock,
  ) {
    this.dir = join(root, 'work');
    this.state = readState(root);
  }

  /** Undefined if it is held. */
  static tryTake(root: string): Slot | undefined {
    mkdirSync(root, { recursive: true });
    const lock = new FileLock(join(root, LOCK_FILE));
    if (lock.tryTake()) return new Slot(root, lock);
    lock.close();
    return undefined;
  }

  /** Prefers the one that the bead had last, since agent programs tie a conversation to its folder. */
  static acquire(pool: string, beadId?: string): Slot {
    const rank = (root: string): number => {
      const { lastBead, fingerprint } = readState(root);
      return beadId && lastBead === beadId ? 0 : fingerprint ? 1 : 2;
    };
    const known = foldersIn(pool)
      .map((root) => ({ root, rank: rank(root) }))
      .sort((a, b) => a.rank - b.rank);
    for (let next = 0; ; next++) {
      const root = known[next]?.root ?? join(pool, String(next - known.length));
      const slot = Slot.tryTake(root);
      if (slot && !slot.holdsWork) return slot;
      slot?.release();
    }
  }

  /** Takes the slot in which a run that has crashed left its work. Undefined if it left none. */
  static reclaim(root: string, owner: string): Slot | undefined {
    if (readState(root).work?.owner !== owner) return undefined;
    const slot = Slot.tryTake(root);
    if (slot) return slot;
    throw new RouseError('unavailable', `Another worker is looking at ${root}.`);
  }

  /** A crash left work in it, which is yet to be salvaged. */
  get holdsWork(): boolean {
    return this.state.work !== undefined && existsSync(this.state.work.owner);
  }

  update(changes: Partial<SlotState>): void {
    this.state = { ...this.state, ...changes };
    writeRecord(join(this.root, STATE_FILE), FORMAT, this.state);
  }

  /** Leaves it cold. Folders are renamed first, since a git that outlived its worker may still be writing in them. */
  async empty(): Promise<void> {
    this.update({ fingerprint: undefined, setupAt: undefined, work: undefined });
    for (const name of readdirSync(this.root)) {
      if (name === LOCK_FILE || name === STATE_FILE) continue;
      const doomed = join(this.root, newId('old'));
      renameSync(join(this.root, name), doomed);
      await removeTree(doomed);
    }
  }

  get isHeld(): boolean {
    return this.#held;
  }

  release(): void {
    this.lock.close();
    this.#held = false;
  }
}

export const POOL_KINDS: PoolKind[] = ['runs', 'checks'];

export const repositoriesIn = (workDir: string): string[] => foldersIn(join(workDir, REPOSITORIES));

/** The folders of all slots, of every repository. */
export function slotsIn(workDir: string): string[] {
  return repositoriesIn(workDir)
    .flatMap((repository) => POOL_KINDS.flatMap((kind) => foldersIn(join(repository, kind))))
    .flatMap(foldersIn);
}

/** Empties the warm workspaces that nothing has used since `before`. */
export async function emptyIdleSlots(workDir: string, before: number): Promise<void> {
  for (const root of slotsIn(workDir)) {
    const slot = usedAt(root) < before && existsSync(join(root, 'work')) ? Slot.tryTake(root) : undefined;
    try {
      if (slot && !slot.holdsWork) await slot.empty();
    } finally {
      slot?.release();
    }
  }
}
