import { expect, onTestFinished, test, vi } from 'vitest';
import { parsePlan } from '../../cli/formats/plan.ts';
import { ViewEditor } from '../../services/ledger/backends/view-editor.ts';
import { endSilentRuns } from '../../services/ledger/scheduling/follow-ups.ts';
import { onBothLedgers, script } from '../support/project.ts';
import { openSteering } from './open.ts';

const conflict = (words: string) => ({ code: 'conflict', message: expect.stringContaining(words) });

onBothLedgers('steering', (kind) => {
  test('an edit changes only what is given, and is refused over another edit', async () => {
    const { person, project, add, version } = await openSteering(kind);
    const id = await add('Old', { labels: ['dve', 'keep'], description: 'Before' });
    const expected = version(id);
    expect((await person.inbox({})).items).toMatchObject([
      { kind: 'unrouted', beadId: id, version: expected },
    ]);

    const fields = { title: '--New "one" ☃', description: '- a\n\nb', priority: 0 };
    await person.edit({ id, ...fields, labels: [' dev ', 'keep', 'a, "b"'], expected });
    const edited = (await project.beads()).get(id);
    expect({ ...edited, labels: edited.labels.sort() }).toMatchObject({
      ...fields,
      labels: ['a, "b"', 'dev', 'keep'],
    });
    expect((await person.inbox({})).total).toBe(0);
    expect(await person.list({ search: 'one new', label: 'DEV' })).toHaveLength(1);
    expect(await person.list({ search: 'old' })).toEqual([]);
    await expect(person.edit({ id, title: 'Mine', expected })).rejects.toMatchObject(conflict('been edited'));

    const { bead } = await person.edit({ id, description: '', labels: [] });
    expect([bead.title, bead.description, bead.labels ?? []]).toEqual([fields.title, undefined, []]);
    await expect(person.edit({ id })).rejects.toMatchObject({ code: 'invalid' });
  });

  test('a plan whose item depends on no item before it is refused whole', async () => {
    const { person } = await openSteering(kind);
    const items = parsePlan('- [ ] One (id: one)\n- [ ] Two (after: one)', 'plan.md').reverse();
    await expect(person.plan({ name: 'plan.md', items })).rejects.toThrow(
      /line 2.*not among the items before it/,
    );
    expect(await person.list({})).toEqual([]);
  });

  test('cancelling a split bead stops its children, and after a retry it closes with the last', async () => {
    const { person, worker, add, split, start, complete, followUp, statuses } = await openSteering(kind);
    const parent = await add('Whole');
    const [running, waiting] = (await split(parent, 'Running', 'Waiting')) as [string, string];
    const run = await start(running);

    expect((await person.cancel({ id: parent })).children.sort()).toEqual([running, waiting].sort());
    const beat = { worker: { id: 'worker', role: 'dev', slots: 1, leaseMs: 1000 }, runIds: [run.runId] };
    expect(await worker.heartbeat(beat)).toEqual([{ runId: run.runId, why: 'cancelled' }]);
    await expect(person.retry({ id: parent })).rejects.toMatchObject(conflict('still stopping'));
    expect(await run.end()).toBe('cancelled');
    expect(await statuses(parent, running, waiting)).toEqual(['blocked', 'blocked', 'blocked']);
    expect((await person.inbox({})).items).toMatchObject([{ kind: 'parked', beadId: parent }]);

    expect((await person.retry({ id: parent })).children).toHaveLength(2);
    for (const child of [running, waiting]) await complete(child);
    await followUp();
    expect(await statuses(parent)).toEqual(['closed']);
  });

  test('a drop parks what waits, closes the family, stops its runs, and leaves the claims of others', async () => {
    const { person, as, project, add, start, statuses } = await openSteering(kind);
    const epic = await add('Whole');
    const [running, taken] = [await add('Running', { parent: epic }), await add('Taken', { parent: epic })];
    const after = await add('After', { dependsOn: [running] });
    const step = await add('A step of After', { parent: after });
    await as('bob').claim({ id: taken });
    const run = await start(running);
    await expect(person.drop({ id: taken })).rejects.toMatchObject(conflict('claimed by bob'));

    const plan = { beadId: epic, dropped: [running, epic], parked: [after, step], left: [taken] };
    expect(await person.drop({ id: epic, dryRun: true })).toEqual(plan);
    expect(await person.drop({ id: epic })).toEqual(plan);
    expect(await run.end()).toBe('cancelled');
    const beads = await project.beads();
    expect([epic, running].map((id) => beads.get(id).close_reason)).toEqual(['Dropped', 'Dropped']);
    expect([taken, after, step].map((id) => beads.get(id).status)).toEqual([
      'in_progress',
      'blocked',
      'blocked',
    ]);

    expect(await person.reopen({ id: epic })).toEqual({ beadId: epic, children: [running] });
    expect(await statuses(epic, running)).toEqual(['open', 'open']);
    await start(running);
  });

  test('dropping the last child completes no parent, whose agent gets it back on a retry', async () => {
    const { person, add, split, complete, followUp, statuses } = await openSteering(kind);
    const parent = await add('Whole');
    const [child] = (await split(parent, 'Only')) as [string];
    expect(await person.drop({ id: child })).toMatchObject({ dropped: [child], parked: [parent] });
    await followUp();
    expect(await statuses(parent)).toEqual(['blocked']);
    await person.retry({ id: parent });
    await followUp();
    expect(await complete(parent)).toBe('done');
  });

  test('a reopened bead runs again, with the note', async () => {
    const { person, project, add, complete, version } = await openSteering(kind);
    const id = await add('Work');
    await expect(person.reopen({ id })).rejects.toMatchObject(conflict('not closed'));
    await complete(id);
    const expected = version(id);
    await person.reopen({ id, text: 'Also the footer', expected });
    const bead = (await project.beads()).get(id);
    expect([bead.status, bead.assignee, bead.closed_at]).toEqual(['open', undefined, undefined]);
    expect(bead.comments).toMatchObject([{ text: 'TELL: Also the footer', author: 'ann' }]);
    expect(await complete(id)).toBe('done');
    await expect(person.reopen({ id, expected })).rejects.toMatchObject(conflict('moved on'));
  });

  test('an answer reaches only the questions that were seen, and is given once', async () => {
    const { person, as, store, add, ask, version } = await openSteering(kind);
    const id = await add('Work');
    await ask(id, 'Rename it?');
    const answer = { id, text: 'Yes, go ahead', kind: 'ANSWER', expected: version(id) } as const;
    const twice = await Promise.all([1, 2].map(() => as('ann', 'one-click').comment(answer)));
    expect(twice[0]).toEqual(twice[1]);
    await expect(person.comment(answer)).rejects.toMatchObject(conflict('has been answered'));

    await ask(id, 'Rename it?');
    await expect(person.comment(answer)).rejects.toMatchObject(conflict('newer question'));
    expect(store.view.thread(id).filter(({ text }) => text.startsWith('ANSWER'))).toHaveLength(1);
  });
});

test('a run that is cancelled while it splits its bead gets the bead back after the children', async () => {
  const { person, add, start, complete } = await openSteering('embedded');
  const id = await add('Whole');
  const { agent, runId, end } = await start(id);
  const child = await agent.add({ title: 'Part', labels: ['dev'], parent: id });
  expect(await person.cancel({ id: runId })).toEqual({ beadId: id, runId, children: [child.id] });
  await end();
  await person.retry({ id });
  expect([await complete(child.id), await complete(id)]).toEqual(['done', 'done']);
});

test('a split bead that was dropped and reopened closes with its last child', async () => {
  const { person, add, split, complete, followUp, statuses } = await openSteering('embedded');
  const id = await add('Whole');
  const [child] = (await split(id, 'Part')) as [string];
  await person.drop({ id });
  await person.reopen({ id });
  await complete(child);
  await followUp();
  expect(await statuses(id)).toEqual(['closed']);
});

test(`a dropped question's bead answers nothing, and a dropped asker takes its question along`, async () => {
  const map = { dev: script('true', { answeredBy: 'lead' }), lead: script('true') };
  const { person, add, ask, followUp } = await openSteering('embedded', map);
  const [first, second] = [await add('First'), await add('Second')];
  for (const id of [first, second]) await ask(id, 'May I?');
  const forwarded = new Map((await person.questions({})).map((each) => [each.beadId, each.forwardedTo!]));

  await person.drop({ id: forwarded.get(first)! });
  expect((await person.drop({ id: second })).dropped).toEqual([forwarded.get(second), second]);
  await followUp();
  expect(await person.questions({})).toMatchObject([{ beadId: first, forwardedTo: undefined }]);
});

test(`an agent's progress gets in the way of a stale cancel, but not of an edit`, async () => {
  const { person, add, start, version } = await openSteering('embedded');
  const id = await add('Work');
  const expected = version(id);
  await start(id);
  for (const action of ['cancel', 'retry', 'drop', 'approve', 'revert'] as const)
    await expect(person[action]({ id, expected }), action).rejects.toMatchObject(conflict('has moved on'));
  await expect(person.reject({ id, text: 'No', expected })).rejects.toMatchObject(conflict('has moved on'));
  await person.edit({ id, priority: 1, expected });
  await expect(person.tell({ id, text: 'Hurry', expected })).rejects.toMatchObject(conflict('been edited'));
});

test('the Inbox has one item for a bead, however many questions it has, and even if they parked it', async () => {
  const { person, add, ask } = await openSteering('embedded', {
    dev: script('true', { limits: { questions: 1 } }),
  });
  const id = await add('Work');
  await ask(id, 'One?', 'Two?');
  for (const title of ['a', 'b', 'c']) await add(title, { labels: ['nobody'] });
  await person.pause({});

  const { total, counts, items } = await person.inbox({ limit: 2 });
  expect([total, (await person.status({})).inbox]).toEqual([5, 5]);
  expect(counts).toMatchObject({ paused: 1, question: 1, parked: 0, unrouted: 3 });
  expect(items).toMatchObject([
    { kind: 'paused', role: 'dev', pause: { kind: 'manual' } },
    {
      kind: 'question',
      questions: [{ text: 'One?' }, { text: 'Two?' }],
      parked: expect.stringContaining('asked'),
    },
    { kind: 'unrouted', title: 'a' },
    { kind: 'unrouted', title: 'b' },
  ]);
  const { version: expected } = items[1] as { version: string };
  await person.comment({ id, text: 'Both', kind: 'ANSWER', expected });
  await person.retry({ id, expected });
  expect((await person.why({ id })).code).toBe('paused');
});

test('resuming says what it grants, and one look at a spent budget grants only one', async () => {
  const map = { dev: script('true', { budget: { perDay: { dollars: 5 }, perRun: { dollars: 7 } } }) };
  const { person, project, add, start } = await openSteering('embedded', map);
  async function overspend() {
    const id = await add('Dear');
    const { agent, end } = await start(id);
    await agent.close({ id });
    await end({ inputTokens: 1, outputTokens: 0, tokens: 1, dollars: 6 });
    return (await person.status({})).roles[0]!;
  }

  const first = await overspend();
  expect(first.onResume).toEqual({ fresh: true, allowance: { dollars: 5 } });
  expect(await project.ok(['inbox'])).toContain('rouse resume dev, which grants $5.00 more today');
  await person.resume({ role: 'dev', expected: first.version });
  expect(await overspend()).toMatchObject({
    today: { dollars: 12 },
    counted: { dollars: 6 },
    pause: { reason: expect.stringContaining('$6.00 of $5.00') },
  });
  expect(await project.ok(['status'])).toContain('$12.00; since its fresh budget, $6.00 of $5.00');
  await expect(person.resume({ role: 'dev', expected: first.version })).rejects.toMatchObject(
    conflict('since you looked'),
  );
  expect((await person.status({})).roles[0]!.pause?.kind).toBe('budget');
});

test('a follow-up that always fails holds up no other, even if it fails slowly', async () => {
  const { store, add, split, complete, followUp, statuses } = await openSteering('embedded');
  const parents = [await add('One'), await add('Two'), await add('Three')];
  for (const parent of parents) await complete((await split(parent, 'Part'))[0]!);
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const close = store.ledger.close.bind(store.ledger);
  const refused: string[] = [];
  vi.spyOn(store.ledger, 'close').mockImplementation(async (closings, actor) => {
    const { id } = closings[0]!;
    if (refused.length < 2) refused.push(id);
    if (!refused.includes(id)) return close(closings, actor);
    if (id === refused[1]) vi.advanceTimersByTime(60_000);
    throw new Error(`Cannot close ${id}`);
  });

  // The first round gets past the quick failure, and gives up the lock after the slow one.
  await expect(followUp()).rejects.toThrow('Cannot close');
  expect([refused.length, await statuses(...parents)]).toEqual([2, ['open', 'open', 'open']]);
  await expect(followUp()).rejects.toThrow('Cannot close');
  expect((await statuses(...parents)).sort()).toEqual(['closed', 'open', 'open']);
});

test('a silent landing job that cannot be ended keeps no silent run alive', async () => {
  const { store, add, start } = await openSteering('embedded');
  const { runId } = await start(await add('One'));
  for (const jobId of ['job_1', 'job_2']) store.mergeQueues.startLease(jobId);
  vi.spyOn(store.mergeQueues, 'endLease').mockImplementationOnce(() => {
    throw new Error('Cannot end it');
  });
  await expect(endSilentRuns(store, Infinity)).rejects.toThrow('Cannot end it');
  expect(store.runs.get(runId)?.outcome).toBeDefined();
  expect(store.mergeQueues.silentSince(Infinity)).toHaveLength(1);
});

test("a person's edit at the moment of an agent's close is news to that agent", async () => {
  const { store, add, start, worker } = await openSteering('embedded', { dev: { runner: 'claude' } });
  const id = await add('One');
  const { runId, agent } = await start(id);
  const amend = store.runs.amend.bind(store.runs);
  // The close holds no lock, so another process may write just then.
  vi.spyOn(store.runs, 'amend').mockImplementationOnce((...args) => {
    ViewEditor.edit(store.view, (editor) => editor.put({ ...store.view.bead(id)!, description: 'In blue' }));
    amend(...args);
  });
  await agent.close({ id });
  expect((await worker.pollRun({ runId })).news?.changes).toEqual([
    { field: 'description', text: 'In blue' },
  ]);
});
