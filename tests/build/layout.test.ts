import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';
import { layoutConfig } from '../../scripts/eslint-layout.mjs';
import { createProject } from '../support/project.ts';

/** One service reaches both shared files only through types, and the second only through the first. */
const SOUND = {
  'cli/main.ts': `import '../services/a/a.ts';`,
  'services/a/a.ts': `import type { T } from '../../shared/domain/high.ts';`,
  'services/b/b.ts': `await import('../../shared/domain/high.ts');`,
  'shared/domain/high.ts': `export type { T } from '../support/low.ts';`,
  'shared/support/low.ts': 'export type T = string;',
};
const usedByBoth = (path: string) => ({
  'services/a/more.ts': `import '../../${path}';`,
  'services/b/more.ts': `import '../../${path}';`,
});

async function faultsWith(files: Record<string, string>) {
  const { dir, write } = createProject();
  for (const [path, text] of Object.entries({ ...SOUND, ...files })) write(path, text);
  const overrideConfig = [tseslint.configs.base, ...layoutConfig(dir)];
  const results = await new ESLint({ cwd: dir, overrideConfigFile: true, overrideConfig }).lintFiles('.');
  return results.flatMap(({ filePath, messages }) =>
    messages.map(({ message }) => `${filePath.slice(dir.length + 1)}: ${message}`),
  );
}

test('a sound layout passes', async () => expect(await faultsWith({})).toEqual([]));

test.each<[RegExp, Record<string, string>]>([
  [/low.ts: .*only those before it/, { 'shared/support/low.ts': `import '../domain/high.ts';` }],
  [
    /high.ts: .*only those before it/,
    {
      'shared/domain/high.ts': `import '../support/low.ts'; import '../service-context.ts';`,
      'shared/service-context.ts': '',
    },
  ],
  [/low.ts: .*imports no service/, { 'shared/support/low.ts': `import '../../services/a/a.ts';` }],
  [/low.ts: .*no command/, { 'shared/support/low.ts': `import '../../cli/main.ts';` }],
  [/more.ts: .*never import each other/, { 'services/a/more.ts': `import type { T } from '../b/b.ts';` }],
  [/more.ts: .*never import it/, { 'services/a/more.ts': `import '../../cli/main.ts';` }],
  [/x.ts: shared\/ holds only/, { 'shared/misc/x.ts': '', ...usedByBoth('shared/misc/x.ts') }],
  [/x.ts: shared\/ holds only/, { 'shared/x.ts': '', ...usedByBoth('shared/x.ts') }],
  [
    /x.ts: .*Move it to services\/a/,
    {
      'shared/support/x.ts': '',
      'services/a/more.ts': `import '../../shared/support/x.ts';`,
      'cli/more.ts': `import '../shared/support/x.ts';`,
    },
  ],
  [/x.ts: No service uses/, { 'shared/support/x.ts': '' }],
])('the linter reports %s', async (fault, files) => {
  expect(await faultsWith(files)).toEqual([expect.stringMatching(fault)]);
});
