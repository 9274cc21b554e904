import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';
import { expect, test, vi } from 'vitest';
import { bundle } from '../../scripts/bundle.mjs';

vi.mock('node:fs', { spy: true });
const real = await vi.importActual<typeof import('node:fs')>('node:fs');

test.each([['fs-native-extensions addon', 'fs-native-extensions/binding.js', '__filename']])(
  "the build fails when a new version of a package lacks the code that '%s' replaces",
  async (name, file, code) => {
    vi.mocked(readFileSync).mockImplementation((path) => {
      const source = real.readFileSync(path, 'utf8');
      return String(path).endsWith(file) ? source.replaceAll(code, ' ') : source;
    });
    await expect(bundle()).rejects.toThrow(`The patch '${name}' did not apply`);
  },
);

test.each([
  ['long.ts', /^\.+\/long\.ts$/],
  ['ES modules', /^(?:string-width|p-queue)$/],
])('the build fails when no import reaches the redirect of %s', async (name, filter) => {
  const moved: Plugin = {
    name: 'moved',
    setup: ({ onResolve }) =>
      onResolve({ filter }, ({ kind }) =>
        kind === 'entry-point' ? undefined : { path: 'moved', external: true },
      ),
  };
  await expect(bundle([moved])).rejects.toThrow(`The patch '${name}' did not apply`);
});
