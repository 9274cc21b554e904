import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, recognise } from '../../services/ledger/agent-bd/grammar.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { openLedger } from '../ledger/open.ts';

const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('--claim', '-d', '--', '- item', 'a=b'),
);

test('a value arrives as it was typed, however its flag is spelled', async () => {
  const spellings = fc.constantFrom(
    (value: string) => ['-d', value],
    (value: string) => ['--description', value],
    (value: string) => [`--description=${value}`],
  );
  const property = fc.property(text, text, spellings, (value, title, spell) => {
    expect(parse('create', [...spell(value), '--', title])).toEqual({
      words: [title],
      flags: new Map([['description', [value]]]),
    });
  });
  await fc.assert(property, { seed: 1 });
});

test('no order of words passes a command off as a read, or fails without a reason', async () => {
  const word = fc.constantFrom(
    '--json',
    '--actor',
    '--db',
    '-q',
    'comments',
    'add',
    'dep',
    'list',
    'delete',
    'init',
    'constructor',
    'x',
    '',
  );
  const property = fc.property(fc.array(word, { maxLength: 5 }), (args) => {
    let command;
    try {
      command = recognise(args);
    } catch (error) {
      expect(error).toBeInstanceOf(RouseError);
      return;
    }
    expect(command.name).toMatch(/^(comments|comments add|create|dep add|dep list|list|help)$/);
    if (!command.writes) expect(command.rest).not.toContain('--db');
    if (command.name === 'comments') expect(command.rest).not.toContain('add');
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each(['-w', '-qw', '-rvw', '-qC', '-vo'])('a read refuses the short flags %s', (flags) => {
  expect(() => recognise(['list', flags, 'elsewhere'])).toThrow(`cannot take ${flags}`);
  expect(() => recognise([flags, 'list'])).toThrow(`cannot take ${flags}`);
});

test.each(['-sopen', '-rlworker', '-a=owner'])(
  "a read takes %s, whose letters are a flag's value",
  (flag) => {
    expect(recognise(['list', flag])).toEqual({ writes: false, name: 'list', rest: [flag] });
  },
);

test("the embedded ledger's bd refuses a filter that it cannot apply, instead of finding nothing", async () => {
  const { bd } = await openLedger('embedded');
  await expect(bd('list', '--priority', 'high')).rejects.toThrow('The priority must be');
  await expect(bd('list', '--status', 'open,in_progress')).rejects.toThrow('one status at a time');
});
