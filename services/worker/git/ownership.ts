import { lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * What root pushes into another user's repository belongs to root, and would stop that user's next
 * commit or `git gc`. Such a push writes only a pack, a ref and its log, which this hands to the owner.
 */
export async function handToOwner(gitDir: string, ref: string): Promise<void> {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = await stat(gitDir);
  const withParents = (path: string): string[] =>
    path.split('/').map((_, end, parts) => join(...parts.slice(0, end + 1)));
  const packs = await readdir(join(gitDir, 'objects/pack')).catch(() => []);
  const paths = [...withParents(ref), ...withParents(`logs/${ref}`), ...withParents('objects/pack')];
  // A path may not exist, and some mounts have no owners to change.
  await Promise.allSettled(
    [...paths, ...packs.map((name) => `objects/pack/${name}`)].map((path) =>
      lchown(join(gitDir, path), uid, gid),
    ),
  );
}
