import { join } from 'node:path';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { sleep } from '../../../shared/support/time.ts';
import { gitFailure, type Git } from './git.ts';

const LOCK_POLL_MS = 20;
const MAX_RACES = 5;
/** Another git has moved a ref of the store meanwhile: one that notes a push, or one that a killed worker left. */
const LOST_RACE = /cannot lock ref|incorrect old value|reference (already exists|does not exist)/;
/** FETCH_HEAD would put the URL, which may hold a login, on the disk. */
const OPTIONS = ['-q', '--prune', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];

/** One fetch at a time into a store, so that runs which start together do not each fetch the whole history. */
export async function fetchInto(store: Git, remote: string, refspecs: string[]): Promise<void> {
  const lock = new FileLock(join(store.cwd, 'fetching'));
  try {
    while (!lock.tryTake()) await sleep(LOCK_POLL_MS);
    const args = ['fetch', ...OPTIONS, '--', remote, ...refspecs];
    for (let races = 0; ; races++) {
      const { ok, stderr } = await store.attempt(args);
      if (ok) return;
      if (races === MAX_RACES || !LOST_RACE.test(stderr)) throw gitFailure(args, stderr);
    }
  } finally {
    lock.close();
  }
}
