import { expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.mjs';
import { bundleWithout, SAFEGUARDS, type Safeguard } from './mutants.ts';

const textOf = (files: { text: string }[]) => files.map(({ text }) => text).join('\n');

test('every mutant builds, and differs from the shipped build and from the others', async () => {
  const shipped = textOf(await bundle());
  const mutants = await Promise.all((Object.keys(SAFEGUARDS) as Safeguard[]).map(bundleWithout));
  expect(new Set([shipped, ...mutants.map(textOf)]).size).toBe(mutants.length + 1);
  expect(textOf(await bundle()) === shipped, 'two plain builds are equal').toBe(true);
  expect(shipped.includes('Safeguard:'), 'a marker is in the shipped build').toBe(false);
});

test('a safeguard whose marker is gone fails the build', async () => {
  await expect(bundleWithout('gone' as Safeguard)).rejects.toThrow("'// Safeguard: gone' did not apply");
});
