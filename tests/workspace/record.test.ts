import { appendFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readRecord, writeRecord } from '../../services/worker/workspace/record.ts';
import { createProject } from '../support/project.ts';

test('the last whole record counts, whatever was cut short before or after it', () => {
  const file = createProject().write('run.json', JSON.stringify({ format: 1, step: 'first' }));
  appendFileSync(file, '\n{"format":2,"step":"cut sh');
  expect(readRecord(file, [1, 2])).toEqual({ step: 'first' });
  writeRecord(file, 2, { step: 'second' });
  expect(readRecord(file, [1, 2])).toEqual({ step: 'second' });
});

test('a record in an unknown format is not mistaken for the one before it', () => {
  const file = createProject().write('run.json', '');
  writeRecord(file, 2, { work: 'saved' });
  writeRecord(file, 3, { work: 'kept' });
  expect(readRecord(file, [1, 2])).toBeUndefined();
});

test('the file stays small however often it is written', () => {
  const file = createProject().write('slot.json', '');
  for (let count = 1; count <= 100; count++) {
    writeRecord(file, 1, { count, text: 'x'.repeat(1000) });
    expect(readRecord(file, [1])).toMatchObject({ count });
  }
  expect(statSync(file).size).toBeLessThan(18 * 1024);
});
