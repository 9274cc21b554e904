// The folders here hold what a release wrote, and what that release read from it. They never change.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createProject } from '../support/project.ts';
import { tamper } from '../support/state.ts';

const recordsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('the state directory of 0.1.0 opens whole, and work goes on from it', async () => {
  const release = '0.1.0';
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

const MAPS = join(import.meta.dirname, '0.1.0/maps');

test.each(readdirSync(MAPS))('the map %s of 0.1.0 means what it says', (name) => {
  const file = join(MAPS, name);
  const entries = Object.entries<object>(parse(readFileSync(file, 'utf8'), [], { allowTrailingComma: true }));
  const agents = loadAgentMap(file).agents.map((agent) => ({ ...agent, ...agent.written }));
  expect(agents).toMatchObject(entries.map(([label, entry]) => ({ label, ...entry })));
});
