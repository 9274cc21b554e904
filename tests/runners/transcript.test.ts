import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LogBuffer } from '../../services/worker/run/log-buffer.ts';
import { Database } from '../../shared/store/database.ts';
import { EvidenceChain } from '../../shared/store/evidence.ts';
import { LogStore } from '../../shared/store/logs.ts';
import { STATE_SCHEMA } from '../../shared/store/schema.ts';
import { startUp } from '../api/client.ts';
import { gate } from '../fleet/agents.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { CLAUDE, MODEL, standInForClaude } from './stand-in.ts';

test('logs shows messages, tool calls and usage with secrets masked, and --raw what the program printed', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  project.env.ANTHROPIC_API_KEY = 'dummy-key-1234';
  standInForClaude(
    project,
    `say Looking; use 20000 ${MODEL}; tool 'printenv ANTHROPIC_API_KEY'; close; say Done; exit 1`,
  );
  project.setMap({ dev: { ...CLAUDE, maxAttempts: 1 } });
  const id = await project.ok(['add', 'Look', '-l', 'dev']);
  await project.run(['drain']);

  expect((await project.ok(['logs', id])).split('\n')).toEqual([
    'Agent: Looking',
    '> Bash: printenv ANTHROPIC_API_KEY',
    '    [masked ANTHROPIC_API_KEY]',
    `> Bash: bd close ${id}`,
    `    ✓ Closed ${id} — Look: Done`,
    'Agent: Done',
    'Used 20,000 tokens, ~$0.02',
  ]);
  const raw = await project.ok(['logs', id, '--raw']);
  expect(raw).toContain('"content":"[masked ANTHROPIC_API_KEY]"');
  expect(await project.evidence(id, 'output.log')).toBe(`${raw}\n`);
  const sealed = (await project.evidence(id, 'transcript.jsonl')).trim().split('\n');
  expect(sealed.map((line) => JSON.parse(line))).toEqual((await project.json(['logs', id])).events);
});

test('output stays live and whole past ten megabytes, and after its worker is killed', async () => {
  const project = createProject('embedded');
  const [first, second] = [gate(project, 'first'), gate(project, 'second')];
  const agent = `seq -f 'Zeile für 🙂 %.0f' 500000; ${first.wait}; echo later; ${second.wait}`;
  project.setMap({ dev: script(agent, { maxAttempts: 1 }) });
  const printed = Array.from({ length: 500_000 }, (_, index) => `Zeile für 🙂 ${index + 1}\n`).join('');
  const id = await project.ok(['add', 'Print', '-l', 'dev']);
  const drain = project.start(['drain']);
  const follower = project.start(['logs', '-f', id]);
  await until(() => follower.stdout.endsWith(' 500000\n'), 'the long output');
  first.open();
  await until(() => follower.stdout.endsWith('later\n'), 'the line after it');

  await drain.stop('SIGKILL');
  await project.run(['drain'], { env: { ROUSE_LEASE_SECONDS: '2' } });

  // Compared apart, since a diff of so much text would take minutes.
  expect((await follower.ended).stdout === `${printed}later\n`).toBe(true);
  const [{ run, artifacts }] = await project.json(['evidence', id, '--out', join(project.base, 'proof')]);
  const names = artifacts
    .map(({ name }: { name: string }) => name)
    .filter((name: string) => name.startsWith('output'));
  expect(names).toEqual(['output.log', 'output.2.log', 'output.3.log']);
  const sealed = names
    .map((name: string) => readFileSync(join(project.base, 'proof', run.id, name), 'utf8'))
    .join('');
  expect(sealed === `${printed}later\n`).toBe(true);
  expect(await project.ok(['verify'])).toContain('Intact');
});

test('the API gives a long transcript in pages, forwards and backwards, with no event lost or split', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  standInForClaude(
    project,
    `pad=$(printf 'ü%.0s' $(seq 2000)); for i in $(seq 200); do say "$i $pad"; done; close; finish`,
  );
  const api = await startUp(project);
  await api.untilWhy(await api.add({ title: 'Talk', labels: ['dev'] }), 'closed');
  const url = `/api/runs/${(await api.get('/api/runs')).items[0].id}/transcript`;

  const [forwards, backwards] = [[await api.get(url)], [await api.get(`${url}?before=${2 ** 40}`)]];
  while (!forwards.at(-1).done) forwards.push(await api.get(`${url}?from=${forwards.at(-1).next}`));
  while (backwards[0].start > 0) backwards.unshift(await api.get(`${url}?before=${backwards[0].start}`));

  for (const pages of [forwards, backwards]) {
    expect(pages.length).toBeGreaterThan(3);
    const messages = pages.flatMap(({ events }) => events).filter(({ type }) => type === 'message');
    expect(messages.map(({ text }) => text)).toEqual(
      Array.from({ length: 200 }, (_, i) => `${i + 1} ${'ü'.repeat(2000)}`),
    );
  }
});

test('past its limit a log keeps only the latest of each report, and marks each cut', () => {
  const buffer = new LogBuffer((cut) => `[${cut}]`, true, 10);
  buffer.add('0123456789ab');
  expect(buffer.take()).toBe('0123456789ab');
  for (const letter of 'xyz') buffer.add(letter.repeat(5000));
  expect(buffer.take()).toBe(`[${15_000 - 4096}]${'z'.repeat(4096)}`);
  buffer.add('a line\n');
  expect(buffer.take()).toBe('a line\n');
});

test('a program that gives its result and never exits frees its slot, and its bead closes', async () => {
  const project = createProject('embedded', { dev: CLAUDE });
  standInForClaude(project, 'close; finish; exec sleep 1000');
  await project.ok(['add', 'Linger', '-l', 'dev']);
  expect((await project.json(['drain'])).runs).toEqual({ done: 1 });
});

test('the output of a run that was live under release 0.1.0 survives the upgrade', () => {
  const db = new Database(':memory:');
  db.migrate('main', 'state.db', STATE_SCHEMA.slice(0, 1));
  const parts = ['für 🙂\n', 'a "quoted"\0 line\n', 'end'];
  parts.forEach((text, part) =>
    db.run('INSERT INTO output VALUES (?, ?, ?)', 'old', part + 1, JSON.stringify(text)),
  );
  db.migrate('main', 'state.db', STATE_SCHEMA);
  const [logs, run] = [new LogStore(db, new EvidenceChain(db)), { id: 'old', artifacts: [] }];
  logs.append(run, 'output', '!');
  expect(logs.read(run, 'output', 0, logs.size(run, 'output'))?.toString()).toBe(`${parts.join('')}!`);
});
