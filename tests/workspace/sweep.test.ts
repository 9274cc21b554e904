import { mkdirSync, mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Contents } from '../../services/worker/workspace/sweep.ts';

test('finds a new file in a folder that it has listed before, even if the time of that was set back', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'rouse-sweep-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const folder = join(dir, 'src');
  mkdirSync(folder, { mode: 0o700 });
  writeFileSync(join(folder, 'a'), '');
  const strays = async (tracked: string[]) => {
    const contents = new Contents();
    // As if git had written long after the folders last changed.
    contents.addTracked('', tracked, Infinity);
    return (await contents.inspect(dir, statSync(dir).mode)).strays;
  };
  const { atime, mtime, ctimeMs } = statSync(folder);
  expect([await strays(['src/a']), await strays(['src/a']), await strays(['src/b'])]).toEqual([
    [],
    [],
    ['src/a'],
  ]);

  await expect.poll(Date.now).toBeGreaterThan(ctimeMs + 20);
  writeFileSync(join(folder, 'left'), '');
  utimesSync(folder, atime, mtime);
  expect(await strays(['src/a'])).toEqual(['src/left']);
});
