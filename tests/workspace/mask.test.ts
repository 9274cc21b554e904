import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Masker } from '../../services/worker/process/mask.ts';

const value = 'pä"ss\\wörd\n🔑';
const masker = new Masker({ KEY: value, TOKEN: 'sk-12345', LONG_TOKEN: 'sk-12345678' });

test('masks a value as it is, and as JSON writes it', () => {
  expect(masker.text(`a ${value} sk-12345678 sk-12345`)).toBe(
    'a [masked KEY] [masked LONG_TOKEN] [masked TOKEN]',
  );
  expect(masker.text(JSON.stringify(value))).toBe('"[masked KEY]"');
  expect(masker.text(JSON.stringify(JSON.stringify(value)))).toBe('"\\"[masked KEY]\\""');
  expect(masker.deep({ 'sk-12345': [value, 1, null] })).toEqual({
    '[masked TOKEN]': ['[masked KEY]', 1, null],
  });
});

test('masks bytes that are not text, and names what they hold', () => {
  const bytes = Buffer.from('\xff\0sk-12345\xfe', 'latin1');
  expect(masker.bytes(bytes).toString('latin1')).toBe('\xff\0[masked TOKEN]\xfe');
  expect(masker.finds(bytes)).toBe('TOKEN');
  expect(masker.finds(masker.bytes(bytes))).toBeUndefined();
});

test('leaves settings alone, but not a short password', () => {
  const settings = new Masker({
    CI: '1',
    USE_AUTH: 'true',
    NODE_ENV: 'production',
    EMPTY: '',
    DB_PASSWORD: 'hunter2',
  });
  expect(settings.text('1 true production hunter2')).toBe('1 true production [masked DB_PASSWORD]');
});

test('a path is left alone, unless its name suggests a secret', () => {
  const paths = new Masker({ DATA: '/srv/data', APP_SALT: '/k3jP0aQ9x', CHAT_WEBHOOK: '/hooks/T01/x9' });
  expect(paths.text('/srv/data /k3jP0aQ9x /hooks/T01/x9')).toBe(
    '/srv/data [masked APP_SALT] [masked CHAT_WEBHOOK]',
  );
});

test('a stream holds back only what could begin a secret', () => {
  const stream = masker.stream();
  const written = ['ready\n', 'a sk-1', '2345', '!', 'sk'].map((chunk) => stream.write(chunk));
  expect([...written, stream.end()]).toEqual(['ready\n', 'a ', '', '[masked TOKEN]!', '', 'sk']);
});

test('chunks, text and bytes all give one result, with no secret in it', async () => {
  const unit = fc.constantFrom('x', 'y', 'é');
  const secret = fc.string({ unit, minLength: 4, maxLength: 6 });
  await fc.assert(
    fc.property(
      secret,
      secret,
      fc.array(fc.string({ unit }), { maxLength: 30, size: 'max' }),
      (a, b, chunks) => {
        const both = new Masker({ KEY_A: a, KEY_B: b });
        const whole = both.text(chunks.join(''));
        const stream = both.stream();
        expect(chunks.map((chunk) => stream.write(chunk)).join('') + stream.end()).toBe(whole);
        expect(both.bytes(Buffer.from(chunks.join(''))).toString()).toBe(whole);
        expect([a, b].filter((each) => whole.includes(each))).toEqual([]);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});
