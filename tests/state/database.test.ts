// What Rouse counts on of Node's SQLite.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Database } from '../../shared/store/database.ts';

function newFile() {
  const dir = mkdtempSync(join(tmpdir(), 'rouse-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = join(dir, 'notes.db');
  const open = () => {
    const db = new Database(path);
    db.migrate('main', path, ['CREATE TABLE notes (body)']);
    return db;
  };
  return { path, open };
}

const add = (db: Database, bytes = 1) => db.run('INSERT INTO notes VALUES (zeroblob(?))', bytes);
const countIn = (db: Database) => db.value('SELECT count(*) FROM notes');

test('the log goes with the last connection, and one that closes earlier disturbs no other', () => {
  const { path, open } = newFile();
  const [first, second] = [open(), open()];
  add(first, 1e6);
  first.close();
  second.durably(() => add(second));
  second.close();
  expect(existsSync(`${path}-wal`)).toBe(false);
  const reader = new Database(path, true);
  expect(countIn(reader)).toBe(2);
  expect(() => add(reader)).toThrow('is read-only');
  reader.close();
});

test('a reader that opened a file with no log knows when a writer has come', () => {
  const { path, open } = newFile();
  open().close();
  const reader = new Database(path, true);
  expect([countIn(reader), reader.isOutdated]).toEqual([0, false]);
  const writer = open();
  add(writer);
  expect([reader.isOutdated, writer.isOutdated]).toEqual([true, false]);
  rmSync(path);
  expect(writer.isOutdated).toBe(true);
  for (const db of [reader, writer]) db.close();
});

test('a copy shows the held snapshot, though another connection writes all the while', async () => {
  const { path, open } = newFile();
  const [writer, source] = [open(), open()];
  add(writer, 2e7);
  const release = source.holdSnapshot();
  let isCopied = false;
  const copying = source.copyTo(`${path}.copy`).finally(() => (isCopied = true));
  while (!isCopied) {
    add(writer);
    await new Promise(setImmediate);
  }
  await copying;
  release();
  const copy = new Database(`${path}.copy`, true);
  expect([countIn(copy), copy.value('PRAGMA integrity_check')]).toEqual([1, 'ok']);
  expect(countIn(source)).toBeGreaterThan(2);
  for (const db of [writer, source, copy]) db.close();
});

test('a write that finds no room is undone whole, and the next one works', () => {
  const db = newFile().open();
  db.exec('PRAGMA max_page_count = 20');
  expect(() => db.durably(() => [add(db), add(db, 1e6)])).toThrow(/notes\.db is full/);
  db.durably(() => add(db));
  expect(countIn(db)).toBe(1);
  db.close();
});

test('text keeps a NUL, and bytes come back as a Buffer', () => {
  const db = new Database(':memory:');
  expect(db.value('SELECT ?', 'a\0b')).toBe('a\0b');
  for (const bytes of [Buffer.from('a\0b'), Buffer.alloc(0)])
    expect(db.value('SELECT ?', bytes)).toStrictEqual(bytes);
  db.close();
});

test('a new database waits for another process that is making it too', async () => {
  const { path, open } = newFile();
  const making = `
    const db = new (require('node:sqlite').DatabaseSync)(process.argv[1], { timeout: 30000 });
    db.exec('CREATE TABLE other (body); BEGIN IMMEDIATE');
    console.log('locked');
    setTimeout(() => db.exec('COMMIT'), 500);`;
  await once(spawn(process.execPath, ['-e', making, path]).stdout, 'data');
  const db = open();
  expect(db.value('PRAGMA journal_mode')).toBe('wal');
  db.close();
});
