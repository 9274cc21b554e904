import { expect, test } from 'vitest';
import { readKeys } from '../../cli/keys-file.ts';
import { createProject } from '../support/project.ts';

const keysIn = (text: string) => readKeys(createProject().write('keys.env', text));

test('reads keys with comments, quotes and several lines', () => {
  const text = `\uFEFF# A="note\r\nexport A=one # why\r\n\r\nB='x#y'\nC="first\n#second\nthird=3" # pem\nD=\n`;
  expect(keysIn(text)).toEqual({ A: 'one', B: 'x#y', C: 'first\n#second\nthird=3', D: '' });
});

test.each([
  ['B dummy', 'expected NAME=VALUE'],
  ['set B=dummy', 'expected NAME=VALUE'],
  ['$env:B="dummy"', 'expected NAME=VALUE'],
  ['B=dummy#rest', 'put a value that holds a # in quotes'],
])('names the line of %j, and never its value', (line, cause) => {
  expect(() => keysIn(`A="1\n2"\n${line}\n`)).toThrow(new RegExp(`keys.env, line 3: ${cause}$`));
});
