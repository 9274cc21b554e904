// Copies a state directory that may be in use. It changes nothing there, so it also suits one that awaits an upgrade.
import { cpSync, existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { REVOKED_DIR } from '../services/api/access/revoked-tickets.ts';
import { makeHiddenDir } from '../shared/config/paths.ts';
import { damaged } from '../shared/store/database-file.ts';
import { Database } from '../shared/store/database.ts';
import { ledgerFilesIn, STATE_FILE } from '../shared/store/store.ts';
import { RouseError } from '../shared/support/errors.ts';

/** The project's name, the API's token, and the logouts, without which that token would admit those browsers again. */
const SMALL_FILES = ['project', 'token', REVOKED_DIR];

export interface Backup {
  dir: string;
  files: string[];
  bytes: number;
}

function pragma(db: Database, name: string): number {
  return db.value<number>(`PRAGMA ${name}`) ?? 0;
}

/** Holds every file's write lock for an instant, so that all the snapshots show the same moment. */
function withNoWriter<T>([path, ...others]: string[], work: () => T): T {
  if (path === undefined) return work();
  const db = new Database(path);
  try {
    return db.transaction(() => withNoWriter(others, work));
  } finally {
    db.close();
  }
}

export async function backUp(stateDir: string, dir: string): Promise<Backup> {
  if (!existsSync(join(stateDir, STATE_FILE)))
    throw new RouseError('not_found', `There is nothing to back up: ${stateDir} has no ${STATE_FILE}.`);
  if (existsSync(dir) && readdirSync(dir).length > 0)
    throw new RouseError('conflict', `${dir} is not empty. Give a new folder for each backup.`);
  const names = [STATE_FILE, ...ledgerFilesIn(stateDir)];
  const paths = names.map((name) => join(stateDir, name));
  const sources = paths.map((path) => Database.openAsAllowed(path));
  const empty = sources.find((db) => pragma(db, 'page_count') === 0);
  if (empty) throw new RouseError('unavailable', damaged(empty.path, 'it is empty'));

  makeHiddenDir(dir);
  const draftOf = (name: string): string => join(dir, `${name}.partial`);
  const small = SMALL_FILES.filter((name) => existsSync(join(stateDir, name)));
  const writable = sources.filter((db) => !db.isReadOnly).map((db) => db.path);
  const releases = withNoWriter(writable, () => sources.map((db) => db.holdSnapshot()));
  let bytes = 0;
  try {
    for (const [index, db] of sources.entries()) {
      const draft = draftOf(names[index] as string);
      writeFileSync(draft, '', { mode: 0o600 });
      await db.copyTo(draft);
      bytes += pragma(db, 'page_count') * pragma(db, 'page_size');
    }
    for (const name of small) cpSync(join(stateDir, name), join(dir, name), { recursive: true });
  } catch (error) {
    for (const name of [...small, '.gitignore']) rmSync(join(dir, name), { recursive: true, force: true });
    for (const name of names) rmSync(draftOf(name), { force: true });
    throw error;
  } finally {
    for (const release of releases) release();
    for (const db of sources) db.close();
  }
  // Only now, so that a backup which was cut short never passes for a whole one.
  for (const name of names.toReversed()) renameSync(draftOf(name), join(dir, name));
  return { dir, files: [...names, ...small], bytes };
}
