import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { layOut } from '../../services/worker/sandbox/layout.ts';
import { createProject } from '../support/project.ts';

test('each writable folder that leads to a hidden one is a mount point, also past a read-only one', () => {
  const { base } = createProject();
  const at = (path: string) => [join(base, path)];
  mkdirSync(join(base, 'home/code/shop/.rouse'), { recursive: true });
  const rules = { write: at('home'), read: at('home/code/shop'), secret: at('home/code/shop/.rouse') };
  const { mounts } = layOut({ tools: [], personal: [], moved: [], ...rules });
  expect(mounts.map(({ path, access }) => `${access} ${relative(base, path)}`)).toEqual([
    'write home',
    'write home/code',
    'read home/code/shop',
    'hidden home/code/shop/.rouse',
  ]);
});
