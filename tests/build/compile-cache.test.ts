import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';

test("a command keeps its compiled code in the user's cache, and works where there is none to write", async () => {
  const project = createProject('embedded');
  project.env.NODE_COMPILE_CACHE = undefined;
  const version = await project.ok(['--version']);
  expect(
    readdirSync(join(project.base, '.cache/rouse/compiled'), { recursive: true }).length,
  ).toBeGreaterThan(1);
  for (const HOME of [project.base, '/dev/null', undefined])
    expect(await project.ok(['--version'], { env: { HOME } })).toBe(version);
});
