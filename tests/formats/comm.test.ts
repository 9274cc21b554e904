import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatComment, parseCommLine } from '../../cli/formats/comm.ts';

test.each([
  ['ASK b-1 "Which port?"', 'Which port?'],
  ['\uFEFF ask\tb-1\t“Quel café ?”\r', 'Quel café ?'],
  ['ASK b-1 no quotes', 'no quotes'],
  ['ASK b-1 "is it "a" or \\"b\\""', 'is it "a" or "b"'],
  ['ASK b-1 "in C:\\new\\table?"', 'in C:\\new\\table?'],
])('reads %j', (line, text) => {
  expect(parseCommLine(line)).toEqual({ verb: 'ASK', id: 'b-1', text });
});

test('reads a delegation', () => {
  const line = 'DELEGATE b-1 qa "Test it"';
  expect(parseCommLine(line)).toEqual({ verb: 'DELEGATE', id: 'b-1', label: 'qa', title: 'Test it' });
});

test.each(['', ' \t', 'WAKE dev b-1', 'COMMENT b-1 me "hi"'])('passes over %j', (line) => {
  expect(parseCommLine(line)).toBeUndefined();
});

test.each([
  ['SHOUT b-1 "x"', /expected ASK, ANSWER or DELEGATE/],
  ['ASK "what is it"', /id is missing/],
  ['ANSWER b-1 ""', /text is missing/],
  ['ASK b-1 "open', /does not end with one/],
  ['DELEGATE b-1 "Test it"', /label is missing/],
  [`DELEGATE b-1 qa "${'é'.repeat(251)}"`, /502 bytes/],
])('refuses bad line %#', (line, cause) => {
  expect(() => parseCommLine(line)).toThrow(cause);
});

test('quoted text arrives intact', async () => {
  const texts = fc.string({ unit: fc.constantFrom(...'an "\\\'é🚀$') }).filter((text) => text.trim() !== '');
  await fc.assert(
    fc.property(texts, (text) => {
      expect(parseCommLine(`ANSWER b-1 ${JSON.stringify(text)}`)).toEqual({
        verb: 'ANSWER',
        id: 'b-1',
        text,
      });
    }),
    { seed: 1 },
  );
});

test('a comment is one line, whatever it holds', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a "\\\r\n\u2028\u0085🚀') }), (text) => {
      const line = formatComment({ issue_id: 'b-1', author: 'Ana Díaz', text, created_at: '' });
      expect(JSON.parse(/^COMMENT b-1 Ana%20Díaz (".*")$/.exec(line)?.[1] ?? '')).toBe(text);
    }),
    { seed: 1 },
  );
});
