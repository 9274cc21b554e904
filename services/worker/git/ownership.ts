import { lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parentsOf } from './raw-path.ts';

/**
 * What root writes into another user's repository belongs to root, and would stop that user's next
 * commit or `git gc`. This hands the packs, the `written` paths and their folders to the owner.
 */
export async function handToOwner(gitDir: string, written: string[]): Promise<void> {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = await stat(gitDir);
  const packs = await readdir(join(gitDir, 'objects/pack')).catch(() => []);
  const paths = [...written, ...packs.map((name) => `objects/pack/${name}`)];
  // A path may not exist, and some mounts have no owners to change.
  await Promise.allSettled(
    [...new Set(paths.flatMap((path) => [...parentsOf(path), path]))].map((path) =>
      lchown(join(gitDir, path), uid, gid),
    ),
  );
}
