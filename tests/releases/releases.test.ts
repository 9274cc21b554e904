// Each folder here holds a state directory as a release wrote it, and what that release read from it. They never change.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';
import { tamper } from '../support/state.ts';

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
const recordsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test.each(RELEASES)('the state directory of %s opens whole, and work goes on from it', async (release) => {
  const read = (name: string) => readFileSync(join(import.meta.dirname, release, name), 'utf8');
  const project = createProject();
  cpSync(join(import.meta.dirname, release, 'state'), project.stateDir, { recursive: true });
  project.write('agents/agent-map.json', read('agent-map.json'));

  expect(recordsOf(await project.ok(['export']))).toMatchObject(recordsOf(read('export.jsonl')));
  expect(await project.json(['runs'])).toMatchObject(JSON.parse(read('runs.json')));
  expect(await project.json(['verify'])).toMatchObject({ ok: true, records: 4 });
  expect(await project.evidence('rs-done', 'files/result')).toBe('result\n');
  expect(await project.json(['list', '--parked'])).toMatchObject([{ beadId: 'rs-fails', attempts: 1 }]);
  expect(await project.json(['list', '--search', 'FAILS '])).toMatchObject([{ id: 'rs-fails' }]);
  expect((await project.json(['status'])).roles[1].pause).toMatchObject({ kind: 'manual' });

  for (const command of [['answer', 'rs-asks', '8080'], ['resume']]) await project.ok(command);
  expect((await project.json(['drain'])).runs).toEqual({ done: 2 });
  expect(await project.json(['verify'])).toMatchObject({ ok: true, records: 6 });
});

test('a state directory from a newer release is refused', async () => {
  const project = createProject();
  await project.seed([{}]);
  tamper(project, 'PRAGMA user_version = 999');
  expect(await project.run(['list'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('written by a newer Rouse'),
  });
});
