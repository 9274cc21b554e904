import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_ANSWER_LENGTH } from '../../cli/mcp/bounds.ts';
import { startUp } from '../api/client.ts';
import { gate } from '../fleet/agents.ts';
import { shop } from '../landing/shop.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { assistantOf, connect } from './assistant.ts';

onBothLedgers('an assistant', (kind) => {
  test('plans before the fleet runs, then answers, reviews and reads the result while it does', async () => {
    const work = `if grep -q 8080 "$ROUSE_PROMPT_FILE"; then echo 8080 > port.txt; echo "Port written"; else rouse ask "$id" "Which port?"; fi`;
    const { project, files } = shop(work, { review: 'person' }, kind);
    await project.seed([{ title: 'Other work' }]);
    const { call, texts } = await assistantOf(project);
    const plan = {
      name: 'PLAN.md',
      markdown: '- [ ] Serve (labels: dev; id: a)\r\n- [ ] Announce (after: a)\r\n',
    };
    const [{ id }, next] = await call('plan', plan);
    expect(await call('plan', plan)).toMatchObject([{ id, plan: 'existing' }, { plan: 'existing' }]);
    expect(await call('why', { id: next.id })).toMatchObject({ code: 'blocked', chain: [id] });

    await startUp(project);
    const reaches = (code: string) =>
      until(async () => (await call('why', { id })).code === code, code, 90_000);
    await reaches('waiting');
    const [asked] = (await call('inbox')).items;
    await call('comment', { id, kind: 'ANSWER', text: '8080', expected: asked.version });
    await reaches('review');
    const { commit } = await call('diff', { id });
    await expect(call('approve', { id, commit: '0000000' })).rejects.toThrow(commit.slice(0, 7));
    await call('approve', { id, commit });
    await reaches('closed');

    expect(files()).toContain('port.txt');
    expect((await texts('transcript', { id }))[0]).toContain('Port written');
    expect(await call('report', { since: '1h' })).toMatchObject({
      beads: [{ beadId: id, state: 'closed', change: { added: 1 }, spend: { runs: 2 } }],
      branches: [{ beads: [{ beadId: id, title: 'Serve' }] }],
    });
  });
});

test('a plan is read as `rouse plan` reads its file, and the answer names what was not applied', async () => {
  const project = createProject();
  await project.seed([{ title: 'Other work' }]);
  const [name, markdown] = ['specs/shop/tasks.md', '- [ ] First\n- [-] Second\n'];
  project.write(name, markdown);
  const rows = await (await assistantOf(project)).call('plan', { name, markdown, dryRun: true });
  expect(rows).toMatchObject(await project.json(['plan', name, '--dry-run']));
  expect(rows).toMatchObject([{ notes: [expect.stringContaining('Line 2')] }, { dependsOn: ['line 1'] }]);
});

test('tools that spend, discard or approve say so, and --read-only leaves out all that change anything', async () => {
  const project = createProject();
  const tools = await (await assistantOf(project)).tools();
  const marked = {
    add: 'SPENDS',
    plan: 'SPENDS',
    edit: 'SPENDS',
    comment: 'SPENDS',
    tell: 'SPENDS',
    reopen: 'SPENDS',
    retry: 'SPENDS',
    resume: 'SPENDS',
    cancel: 'DISCARDS',
    drop: 'DISCARDS',
    approve: 'APPROVES',
  };
  for (const [name, word] of Object.entries(marked))
    expect(tools.get(name), name).toMatchObject({
      description: expect.stringContaining(word),
      annotations: { readOnlyHint: false, destructiveHint: true },
    });
  const reading = [...tools.values()]
    .filter(({ annotations }) => annotations?.readOnlyHint)
    .map(({ name }) => name);
  expect(reading).toEqual(expect.arrayContaining(['list', 'why', 'inbox', 'report', 'transcript']));
  const reader = await assistantOf(project, ['--read-only']);
  expect([...(await reader.tools()).keys()]).toEqual(reading);
  await expect(reader.call('add', { title: 'Work' })).rejects.toThrow('not found');

  // The assistant's own folder is not the project, and no ledger is made in it.
  const elsewhere = await assistantOf(project, [], { cwd: project.base });
  await expect(elsewhere.call('add', { title: 'Lost' })).rejects.toThrow('There is no ledger here');
  expect(existsSync(join(project.base, '.rouse'))).toBe(false);
  await project.seed([{ title: 'Found' }]);
  const directed = await assistantOf(project, [project.dir], { cwd: project.base });
  expect(await directed.call('list')).toMatchObject([{ bead: { title: 'Found' } }]);
});

test('answers are bounded and can be read whole in parts, and bad input is named and changes nothing', async () => {
  const project = createProject();
  const description = '😀'.repeat(12_000);
  const ids = await project.seed(Array.from({ length: 30 }, (_, n) => ({ title: `Bead ${n}` })));
  const { call, texts } = await assistantOf(project);
  const long = await Promise.all(['A', 'Bb', 'C'].map((title) => call('add', { title, description })));

  const [listed = '', note] = await texts('list', { search: 'Bead ' });
  expect([JSON.parse(listed).length, note]).toEqual([20, expect.stringContaining('may be more')]);
  const parts: string[] = [];
  for (let more = true; more;) {
    const [text = '', next] = await texts('show', { ids: long.map(({ id }) => id), part: parts.length + 1 });
    expect(text.length).toBeLessThanOrEqual(MAX_ANSWER_LENGTH + 1);
    expect(Buffer.from(text).toString()).toBe(text);
    parts.push(text);
    more = next !== undefined;
  }
  expect(parts).toHaveLength(3);
  expect(JSON.parse(parts.join(''))).toMatchObject(Array(3).fill({ bead: { description } }));

  const before = await project.ok(['export']);
  for (const [name, input, fault] of [
    ['add', { title: ' ' }, 'title'],
    ['add', { title: 'Work', label: 'dev' }, 'label'],
    ['list', { limit: 100_000 }, 'limit'],
    ['show', { ids, part: 9 }, 'only 1 part'],
    ['why', { id: 'nothing' }, 'nothing'],
    ['plan', { name: 'p', markdown: '- [ ] A (after: A)' }, 'line 1'],
    ['report', { since: 'soon' }, 'is no time'],
    ['transcript', { id: ids[0] }, 'no run'],
  ] as const)
    await expect(call(name, input), name).rejects.toThrow(fault);
  expect(await project.ok(['export'])).toBe(before);
});

test("inside a run it has an agent's rights, and none once the run has ended", async () => {
  const project = createProject();
  const hold = gate(project);
  const noted = join(project.base, 'rouse-of-run');
  project.setMap({
    dev: script(`cat "$(command -v rouse)" > '${noted}.new'; mv '${noted}.new' '${noted}'; ${hold.wait}`),
  });
  const [id = '', other = ''] = await project.seed([
    { labels: ['dev'] },
    { title: 'Of a person', status: 'in_progress', assignee: 'ann' },
  ]);
  const run = project.start(['dispatch'], { input: `WAKE dev ${id}` });
  await until(() => existsSync(noted), 'the agent to start', 60_000);
  const { call, tools } = await connect('sh', ['-c', readFileSync(noted, 'utf8'), 'rouse', 'mcp'], project);

  const names = [...(await tools()).keys()];
  expect(names.sort()).toEqual(['add', 'close', 'comment', 'list', 'show', 'status', 'why']);
  expect(await call('add', { title: 'Follow up' })).toMatchObject({ created_by: 'dev-agent' });
  await call('comment', { id, kind: 'QUESTION', text: 'May I?' });
  await expect(call('comment', { id, kind: 'ANSWER', text: 'Yes' })).rejects.toThrow(/answer/i);
  await expect(call('close', { id: other })).rejects.toThrow('may not close another bead');

  hold.open();
  await run.ended;
  await expect(call('add', { title: 'Late' })).rejects.toThrow('This run has ended');
  // An agent's program may start another `rouse`, which its user's settings name by its full path.
  expect(await project.run(['mcp'], { env: { ROUSE_RUN_ID: 'run_a' } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Inside a run'),
  });
});

test('it reaches a fleet on another host through Redis', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  await project.serve(['ledger']);
  const { call } = await assistantOf(project, [], { cwd: project.base, env: project.fleetEnv });
  const { id } = await call('add', { title: 'From afar' });
  expect((await project.beads()).get(id)).toMatchObject({ title: 'From afar' });
});
