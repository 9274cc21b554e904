import { join } from 'node:path';
import { FileLock } from '../../../shared/support/file-lock.ts';
import { sleep } from '../../../shared/support/time.ts';
import type { Git } from './git.ts';

const LOCK_POLL_MS = 20;
/** FETCH_HEAD would put the URL, which may hold a login, on the disk. */
const OPTIONS = ['-q', '--prune', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];

/** One fetch at a time into a store, so that runs which start together do not each fetch the whole history. */
export async function fetchInto(store: Git, remote: string, refspecs: string[]): Promise<void> {
  const lock = new FileLock(join(store.cwd, 'fetching'));
  try {
    while (!lock.tryTake()) await sleep(LOCK_POLL_MS);
    await store.text(['fetch', ...OPTIONS, '--', remote, ...refspecs]);
  } finally {
    lock.close();
  }
}
