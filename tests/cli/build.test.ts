import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';

test('a build without the development packages says how to install', () => {
  const { dir } = createProject();
  cpSync(join(import.meta.dirname, '../../scripts'), join(dir, 'scripts'), { recursive: true });
  const { status, stderr } = spawnSync(process.execPath, ['scripts/build.mjs'], {
    cwd: dir,
    encoding: 'utf8',
  });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^Rouse cannot be built.*\n.*npm ci\n.*npm pack/);
});
