import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { decodeText, readLines, readText } from '../../shared/support/read-text.ts';

const savings = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\uFEFF${text}`),
  (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
];

test('lines are the same in any encoding, with any line ending, cut anywhere', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', '\t', 'é', '🚀', '\u010a', '\u0a0d') });
  await fc.assert(
    fc.asyncProperty(
      fc.array(line),
      fc.constantFrom('\n', '\r\n', '\r'),
      fc.constantFrom(...savings),
      fc.integer({ min: 1, max: 9 }),
      async (lines, ending, save, size) => {
        const text = lines.map((each) => each + ending).join('');
        const bytes = save(text);
        const chunks = [];
        for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
        const read = [];
        for await (const each of readLines(Readable.from(chunks))) read.push(each);
        expect(read).toEqual(lines.map((each, index) => ({ number: index + 1, text: each })));
        expect(decodeText(bytes, 'f')).toBe(text);
      },
    ),
    { seed: 1 },
  );
});

test('bytes that are not text are refused with their line', () => {
  expect(() => decodeText(Buffer.from('ok\ncafé', 'latin1'), 'f')).toThrow(/f, line 2: .*UTF-8/);
  expect(() => decodeText(Buffer.from('unmarked', 'utf16le'), 'f')).toThrow(/f, line 1: .*UTF-8/);
});

test('a line arrives before the stream ends, and before a later fault', async () => {
  const stream = new PassThrough();
  const lines = readLines(stream)[Symbol.asyncIterator]();
  stream.write(Buffer.from('one\ncafé\n', 'latin1'));
  expect((await lines.next()).value).toEqual({ number: 1, text: 'one' });
  await expect(lines.next()).rejects.toThrow(/line 2: .*UTF-8/);
});

test('readText reads a file, and says why it cannot', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'rouse-text-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  await writeFile(join(dir, 'a'), '\uFEFFé', 'utf16le');
  expect(await readText(join(dir, 'a'))).toBe('é');
  await expect(readText(join(dir, 'b'))).rejects.toThrow(/b: there is no such file/);
  await expect(readText(dir)).rejects.toThrow(/it is a folder/);
});
