import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileLock } from '../../shared/support/file-lock.ts';
import { scratch } from '../workspace/scratch.ts';

test('closing a lock again does not free the one that now has its descriptor', () => {
  const dir = scratch();
  const [first, second, rival] = ['a', 'b', 'b'].map((name) => new FileLock(join(dir, name)));
  first.tryTake();
  first.close();
  second.tryTake();
  first.close();
  expect(rival.tryTake()).toBe(false);
  for (const lock of [second, rival]) lock.close();
});
