import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { removeTree } from './files.ts';

const FORMAT = 1;
const TAG_FILE = 'run.json';

/** What another worker needs to know to save the work, should this one die. */
export interface Tag extends Partial<Pick<Agent, 'repo' | 'merge' | 'actor' | 'env'>> {
  runId: string;
  role: string;
  beadId?: string;
  /** `saved`: it may go. `kept`: it holds files too large for evidence, and is left for a person. */
  work?: 'saved' | 'kept';
}

export function foldersOf(root: string): Pick<Workspace, 'dir' | 'scratch' | 'binDir'> {
  return { dir: join(root, 'work'), scratch: join(root, 'scratch'), binDir: join(root, 'bin') };
}

/** A run's own folder. Its worker holds a kernel lock on it, so a free lock marks one that a crash has left. */
export class Workspace {
  /** The agent's working directory. */
  readonly dir: string;
  readonly scratch: string;
  readonly binDir: string;
  /** Elsewhere, because a socket's path must be short. */
  readonly socket: string;

  private constructor(
    readonly root: string,
    readonly tag: Tag,
    private readonly lock: FileLock,
  ) {
    ({ dir: this.dir, scratch: this.scratch, binDir: this.binDir } = foldersOf(root));
    this.socket = join(tmpdir(), `rouse-${tag.runId}`, 'socket');
  }

  static create(workDir: string, tag: Tag): Workspace {
    const root = join(workDir, tag.runId);
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const workspace = new Workspace(root, tag, new FileLock(join(root, 'lock')));
    try {
      workspace.lock.tryTake();
      workspace.writeTag();
      for (const dir of [workspace.dir, workspace.scratch, workspace.binDir]) mkdirSync(dir);
    } catch (error) {
      workspace.leave();
      throw error;
    }
    return workspace;
  }

  /** Takes over, one at a time, the role's workspaces that no live worker holds. */
  static *abandoned(workDir: string, role: string): Generator<Workspace> {
    for (const name of existsSync(workDir) ? readdirSync(workDir) : []) {
      const root = join(workDir, name);
      const tag = readTag(root);
      if (tag?.role !== role || tag.work === 'kept') continue;
      const lock = new FileLock(join(root, 'lock'));
      const current = lock.tryTake() && readTag(root);
      if (current) yield new Workspace(root, current, lock);
      else lock.close();
    }
  }

  writeTag(): void {
    const file = join(this.root, TAG_FILE);
    writeFileSync(`${file}.new`, JSON.stringify({ format: FORMAT, ...this.tag }));
    renameSync(`${file}.new`, file);
  }

  /** The tag goes last, so that a removal which is cut short is taken up again. */
  async remove(): Promise<void> {
    await Promise.all([this.dir, this.scratch, dirname(this.socket)].map(removeTree));
    await removeTree(this.root);
  }

  leave(): void {
    this.lock.close();
  }
}

function readTag(root: string): Tag | undefined {
  try {
    const { format, ...tag } = JSON.parse(readFileSync(join(root, TAG_FILE), 'utf8')) as Tag & {
      format: number;
    };
    return format === FORMAT ? tag : undefined;
  } catch {
    return undefined;
  }
}
