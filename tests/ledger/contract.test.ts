import { expect, test } from 'vitest';
import { onBothLedgers } from '../support/project.ts';
import { openLedger } from './open.ts';

onBothLedgers('a ledger', (kind) => {
  test('keeps text as it was given, however much it looks like a flag or a list', async () => {
    const { client, as } = await openLedger(kind);
    const fields = { title: '--help "é" $(true) 🙂', description: '-x\nline two\t\\n', priority: 0 };
    const { id } = await client.add({ ...fields, labels: ['a,b', 'two words', 'gt:x/y'] });
    await client.comment({ id, text: '--file=/etc/hostname' });
    await as('bob').comment({ id, text: 'second\n"line"' });
    await client.close({ id, reason: '-r because' });

    const [shown] = await client.show({ ids: [id] });
    expect(shown!.bead).toMatchObject({
      ...fields,
      status: 'closed',
      close_reason: '-r because',
      created_by: 'ann',
    });
    expect(shown!.bead.labels!.toSorted()).toEqual(['a,b', 'gt:x/y', 'two words']);
    expect(shown!.bead.comments!.map(({ author, text }) => [author, text])).toEqual([
      ['ann', '--file=/etc/hostname'],
      ['bob', 'second\n"line"'],
    ]);
  });

  test('takes exact ids only', async () => {
    const { client } = await openLedger(kind);
    const { id } = await client.add({ title: 'only' });
    for (const part of [id.slice(0, -1), id.split('-')[1]!, '']) {
      await expect(client.claim({ id: part })).rejects.toMatchObject({ code: 'not_found' });
    }
    await expect(client.close({ id: id.slice(0, -1) })).rejects.toMatchObject({ code: 'not_found' });
    expect((await client.show({ ids: [id] }))[0]!.bead.status).toBe('open');
  });

  test('gives a claim to one actor, and none on a blocked or closed bead', async () => {
    const { client, as } = await openLedger(kind);
    const first = await client.add({ title: 'first' });
    const second = await client.add({ title: 'second', dependsOn: [first.id] });
    await expect(client.claim({ id: second.id })).rejects.toThrow(`blocked by ${first.id}`);
    await expect(client.close({ id: second.id })).rejects.toThrow(`blocked by ${first.id}`);

    const claims = await Promise.allSettled(
      [client, as('bob'), client].map((each) => each.claim({ id: first.id })),
    );
    expect(claims.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected']);
    await expect(as('bob').close({ id: first.id })).rejects.toThrow('claimed by ann');

    await client.close({ id: first.id, reason: 'the first reason' });
    expect((await client.close({ id: first.id, reason: 'another' })).bead.close_reason).toBe(
      'the first reason',
    );
    await expect(client.claim({ id: first.id })).rejects.toThrow('is closed');
    expect(await client.claim({ id: second.id })).toMatchObject({ status: 'in_progress', assignee: 'ann' });
  });

  test('lets only its assignee claim an open, assigned bead', async () => {
    const { client, as } = await openLedger(kind);
    const { id } = await client.add({ title: 'for bob', assignee: 'bob' });
    await expect(client.claim({ id })).rejects.toThrow('assigned to bob');
    expect(await as('bob').claim({ id })).toMatchObject({ status: 'in_progress', assignee: 'bob' });
  });

  test('holds back the children of a blocked parent, and leaves a finished epic open', async () => {
    const { client, ready } = await openLedger(kind);
    const gate = await client.add({ title: 'earlier epic', type: 'epic' });
    const epic = await client.add({ title: 'epic', type: 'epic', dependsOn: [gate.id] });
    const child = await client.add({ title: 'child', parent: epic.id });
    expect(await ready()).toEqual(['earlier epic']);

    await client.close({ id: gate.id });
    expect(await ready()).toEqual(['child', 'epic']);
    await expect(client.close({ id: epic.id })).rejects.toThrow('open children');
    await client.close({ id: child.id });
    expect(await ready()).toEqual(['epic']);
  });

  test('refuses a cycle and a missing dependency, and frees a bead whose edge is removed', async () => {
    const { client, bd, ready } = await openLedger(kind);
    const a = await client.add({ title: 'a' });
    const b = await client.add({ title: 'b', dependsOn: [a.id] });
    const c = await client.add({ title: 'c', dependsOn: [b.id] });
    await expect(bd('dep', 'add', a.id, c.id)).rejects.toThrow('cycle');
    await expect(client.add({ title: 'd', dependsOn: ['beads-nowhere'] })).rejects.toMatchObject({
      code: 'not_found',
    });
    await bd('dep', 'remove', c.id, b.id);
    expect(await ready()).toEqual(['a', 'c']);
  });

  test('changes labels, fields and memories', async () => {
    const { client, bd, store } = await openLedger(kind);
    const { id } = await client.add({ title: 'old', labels: ['dev', 'x'] });
    await bd(
      'update',
      id,
      '--title=new',
      '-p4',
      '--description=text',
      '--add-label=qa',
      '--remove-label=dev',
    );
    const bead = store.view.bead(id)!;
    expect({ ...bead, labels: bead.labels!.toSorted() }).toMatchObject({
      title: 'new',
      priority: 4,
      description: 'text',
      labels: ['qa', 'x'],
    });
    await bd('remember', '--key=tabs', '--', '-use tabs');
    expect(await client.memories({})).toEqual([{ key: 'tabs', value: '-use tabs' }]);
  });

  test('does a repeated request once', async () => {
    const { as, client } = await openLedger(kind);
    const [one, two] = await Promise.all([1, 2].map(() => as('ann', 'req_add').add({ title: 'once' })));
    await Promise.all([1, 2].map(() => as('ann', 'req_comment').comment({ id: one!.id, text: 'once' })));
    expect(two!.id).toBe(one!.id);
    expect((await client.list({})).map(({ comments }) => comments)).toEqual([1]);
  });
});
