import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, recognise } from '../../services/ledger/agent-bd/grammar.ts';
import { RouseError } from '../../shared/support/errors.ts';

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
