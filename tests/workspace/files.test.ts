import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { collectFiles, removeTree, restoreFile } from '../../services/worker/workspace/files.ts';
import { scratch } from './scratch.ts';

const hello = Buffer.from('hello');

async function collect(dir: string) {
  const files: [string, number, boolean][] = [];
  const result = await collectFiles(dir, async (path, bytes, executable) => {
    files.push([path, bytes.length, executable]);
  });
  return { files, ...result };
}

function sparseFile(path: string, size: number): void {
  writeFileSync(path, '');
  truncateSync(path, size);
}

test('collects what was restored, and lists links and FIFOs', async () => {
  const [dir, elsewhere] = [scratch(), scratch()];
  await restoreFile(dir, 'a/é 🚀.sh', hello, true);
  await restoreFile(dir, 'b', hello, false);
  await restoreFile(elsewhere, 'private', hello, false);
  symlinkSync(elsewhere, join(dir, 'link'));
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  expect(await collect(dir)).toEqual({
    files: [
      ['a/é 🚀.sh', 5, true],
      ['b', 5, false],
    ],
    skipped: [
      { path: 'link', why: `a link to ${elsewhere}` },
      { path: 'pipe', why: 'not a regular file' },
    ],
    complete: true,
  });
});

test('is incomplete past a limit of size, and still takes what fits', async () => {
  const dir = scratch();
  sparseFile(join(dir, 'big'), 2 ** 24 + 1);
  for (let index = 10; index < 27; index++) sparseFile(join(dir, `f${index}`), 2 ** 24);
  const { files, skipped, complete } = await collect(dir);
  expect([files.length, skipped.map(({ path }) => path), complete]).toEqual([16, ['big', 'f26'], false]);
});

test('is incomplete past the limit of files', async () => {
  const dir = scratch();
  for (let index = 0; index < 5002; index++) writeFileSync(join(dir, `${index}`), '');
  const { files, skipped, complete } = await collect(dir);
  expect([files.length, skipped.length, complete]).toEqual([5000, 1, false]);
});

test('restores nothing outside the folder', async () => {
  const root = scratch();
  const dir = join(root, 'in');
  await restoreFile(dir, 'first', hello, false);
  writeFileSync(join(root, 'outside'), 'mine');
  symlinkSync(root, join(dir, 'up'));
  symlinkSync(join(root, 'outside'), join(dir, 'file'));
  for (const path of ['../outside', join(root, 'outside'), 'up/outside', '']) {
    await expect(restoreFile(dir, path, hello, false)).rejects.toMatchObject({ code: 'invalid' });
  }
  await restoreFile(dir, 'file', hello, false);
  expect(readFileSync(join(root, 'outside'), 'utf8')).toBe('mine');
});

test('removes read-only folders, but not what a link points to', async () => {
  const [dir, elsewhere] = [scratch(), scratch()];
  await restoreFile(dir, 'a/b/c', hello, false);
  await restoreFile(elsewhere, 'kept', hello, false);
  symlinkSync(elsewhere, join(dir, 'a/link'));
  chmodSync(join(dir, 'a/b'), 0o000);
  chmodSync(join(dir, 'a'), 0o500);
  await removeTree(dir);
  expect([existsSync(dir), existsSync(join(elsewhere, 'kept'))]).toEqual([false, true]);
});
