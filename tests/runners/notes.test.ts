import { expect, test } from 'vitest';
import { startUp } from '../api/client.ts';
import { gate, statusOf } from '../fleet/agents.ts';
import { MERGE, shop } from '../landing/shop.ts';
import { createProject, onBothLedgers, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { CLAUDE, standInForClaude } from './stand-in.ts';

const printed = (project: Project, id: string, text: string) =>
  until(async () => (await project.ok(['logs', id])).includes(text), `'${text}' in the transcript`);
const outcomes = async (project: Project) =>
  (await project.json(['runs']))
    .reverse()
    .map(({ outcome, attempt }: Record<string, unknown>) => `${outcome} ${attempt}`);

onBothLedgers("a person's word during a model's run", (kind) => {
  test('reaches the agent at once, whether a comment or a change of text, but its own edits do not', async () => {
    const project = createProject(kind, { dev: CLAUDE });
    const own = `tool "bd update $ROUSE_BEAD_ID --notes mine"; tool "bd comments add $ROUSE_BEAD_ID mine"`;
    standInForClaude(project, `${own}; say Ready; hear; hear; close; finish`);
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const drain = project.start(['drain']);
    await printed(project, id!, 'Ready');

    await project.ok(['bd', 'comments', 'add', id!, 'Wrong approach, do not merge']);
    await printed(project, id!, 'Told: person: Wrong approach, do not merge');
    await project.ok(['bd', 'update', id!, '--title', 'Another thing']);

    expect(await drain.ended).toMatchObject({ status: 0 });
    const { events } = await project.json(['logs', id!]);
    expect(events.filter(({ type }: { type: string }) => type === 'note')).toMatchObject([
      { text: 'person: Wrong approach, do not merge' },
      { text: "The bead's title now reads: Another thing" },
    ]);
    expect(await outcomes(project)).toEqual(['done 1']);
  });

  test('that the agent never takes in keeps its work from closing, and starts the next run', async () => {
    const project = createProject(kind, { dev: { ...CLAUDE, maxAttempts: 1 } });
    const { wait, open } = gate(project);
    const starts = standInForClaude(project, `close; say Ready; ${wait}; finish`);
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const drain = project.start(['drain']);
    await printed(project, id!, 'Ready');
    await project.ok(['bd', 'update', id!, '--acceptance', 'It must be blue']);
    open();

    expect(await drain.ended).toMatchObject({ status: 0 });
    expect(await outcomes(project)).toEqual(['interrupted 1', 'done 1']);
    expect(starts().map(({ prompt }) => prompt.includes('It must be blue'))).toEqual([false, true]);
  });
});

test('a note that is sent just as the program ends costs no attempt', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1 } });
  standInForClaude(project, 'close; say Ready; [ $start -gt 1 ] || read -r ignored; finish');
  const id = await project.ok(['add', 'Name an animal', '-l', 'dev']);
  const drain = project.start(['drain']);
  await printed(project, id, 'Ready');
  await project.ok(['tell', id, 'Use a zebra']);

  expect(await drain.ended).toMatchObject({ status: 0 });
  expect(await outcomes(project)).toEqual(['interrupted 1', 'done 1']);
});

test('a note withdraws a close that the agent made before it knew', async () => {
  const project = createProject('embedded', { dev: { ...CLAUDE, maxAttempts: 1 } });
  standInForClaude(project, 'close; say Ready; hear; say Understood; finish');
  const api = await startUp(project);
  const id = await api.add({ title: 'Deploy', labels: ['dev'] });
  await printed(project, id, 'Ready');
  expect(await api.post(`/api/beads/${id}/tell`, { text: 'Do not merge' })).toMatchObject({
    status: 200,
    body: { runId: expect.any(String) },
  });
  await api.untilWhy(id, 'parked');
});

test('a script runs again with what it was told, with its files, and a mere comment does not hold it up', async () => {
  const project = createProject('embedded');
  const [first, second] = [gate(project, 'first'), gate(project, 'second')];
  const agent = `if grep -q 'person tells you: Use a zebra'; then cat draft; ${second.wait}; else echo horse | tee draft; ${first.wait}; fi`;
  project.setMap({ dev: script(agent, { closeOnSuccess: true, maxAttempts: 1 }) });
  const id = await project.ok(['add', 'Name an animal', '-l', 'dev']);
  const drain = project.start(['drain']);
  await printed(project, id, 'horse');
  expect(await project.ok(['tell', id, 'Use a zebra'])).toContain('before its work lands');
  first.open();
  await until(async () => (await outcomes(project)).length === 2, 'the second run');
  await printed(project, id, 'horse');
  await project.ok(['bd', 'comments', 'add', id, 'Looks good']);
  second.open();

  await drain.ended;
  expect(await outcomes(project)).toEqual(['interrupted 1', 'done 1']);
  expect(await statusOf(project, id)).toBe('closed');
});

test('tell says what will become of a note, and refuses one that no agent would see whole', async () => {
  const project = createProject('embedded', {
    dev: script('rouse tell "$ROUSE_BEAD_ID" Approved', { maxAttempts: 1 }),
  });
  const id = await project.ok(['add', 'Wait', '-l', 'dev']);
  expect(await project.ok(['tell', id, 'Hello'])).toContain(`The next run of ${id} starts with this`);
  expect(await project.run(['tell', id, 'x'.repeat(20_000)])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('16384'),
  });
  await project.run(['drain']);
  expect((await project.beads()).get(id).comments.map(({ text }: { text: string }) => text)).not.toContain(
    'TELL: Approved',
  );
  const part = await project.ok(['bd', 'create', 'A part', '--parent', id, '--silent']);
  expect((await project.run(['tell', id, 'Hello'])).stderr).toContain('Tell one of its children');
  await project.ok(['bd', 'close', part]);
  expect(await project.run(['tell', part, 'Too late'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is closed'),
  });
});

test("a comment while a model's work is being checked sends the work back, and only the answer to it lands", async () => {
  const { project, add, gate, inCheck, exists, user, show } = shop();
  project.setMap({
    dev: { ...CLAUDE, repo: '..', merge: MERGE, verify: ['sh', 'check.sh'], maxAttempts: 1 },
  });
  standInForClaude(
    project,
    'case $prompt in *zebra*) echo zebra;; *) echo horse;; esac > animal.txt; close; finish',
  );
  const { wait, open } = gate();
  inCheck(`if [ -e animal.txt ]; then touch "$HOME/checking"; ${wait}; fi`);
  const [id] = await add('animal');
  const drain = project.start(['drain']);
  await exists('checking');
  await project.ok(['bd', 'comments', 'add', id!, 'Use a zebra']);
  open();

  expect(await drain.ended).toMatchObject({ status: 0 });
  expect(show('animal.txt')).toBe('zebra');
  expect(user(`git log -p ${MERGE}`)).not.toContain('horse');
});
