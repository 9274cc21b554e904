// What Rouse needs of any ledger. `rouse doctor --ledger` and the tests both run these. Each clause makes its own
// beads, so that all can share one ledger.
import { deepStrictEqual as equal, rejects } from 'node:assert';
import { stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { readinessDisputes } from '../readiness.ts';
import type { Clause, Subject } from './subject.ts';

/** Asserts the fields that are given, and no others. */
function hasFields(bead: Bead | undefined, fields: Partial<Bead>): void {
  const sorted: Partial<Bead> = { ...bead, labels: bead?.labels?.toSorted() };
  equal(Object.fromEntries(Object.keys(fields).map((name) => [name, sorted[name]])), fields);
}

/** The bead as the ledger has it now, with its comments. */
async function shown({ client }: Subject, id: string): Promise<Bead | undefined> {
  return (await client.show({ ids: [id] }))[0]?.bead;
}

const threadOf = (bead: Bead | undefined): string[][] =>
  (bead?.comments ?? []).map(({ author, text }) => [author, text]);

export const CONTRACT: Record<string, Clause> = {
  async 'keeps text as it was given, however much it looks like a flag or a list'(subject) {
    const { client, as } = subject;
    const fields = { title: '--help "é" $(true) 🙂', description: '-x\nline two\t\\n', priority: 0 };
    const labels = ['a,b', 'gt:x/y', 'two words'];
    const { id } = await client.add({ ...fields, labels });
    await client.comment({ id, text: '--file=/etc/hostname' });
    await as('bob').comment({ id, text: 'second\n"line"' });
    await client.close({ id, reason: '-r because' });

    const bead = await shown(subject, id);
    hasFields(bead, { ...fields, labels, status: 'closed', close_reason: '-r because', created_by: 'ann' });
    equal(threadOf(bead), [
      ['ann', '--file=/etc/hostname'],
      ['bob', 'second\n"line"'],
    ]);
  },

  async 'takes exact ids only'(subject) {
    const { client } = subject;
    const { id } = await client.add({ title: 'only' });
    for (const part of [id.slice(0, -1), id.slice(id.indexOf('-') + 1), ''])
      await rejects(client.claim({ id: part }), { code: 'not_found' });
    await rejects(client.close({ id: id.slice(0, -1) }), { code: 'not_found' });
    hasFields(await shown(subject, id), { status: 'open' });
  },

  async 'gives a claim to one actor, and none on a blocked or closed bead'({ client, as }) {
    const first = await client.add({ title: 'first' });
    const second = await client.add({ title: 'second', dependsOn: [first.id] });
    await rejects(client.claim({ id: second.id }), RegExp(`blocked by ${first.id}`));
    await rejects(client.close({ id: second.id }), RegExp(`blocked by ${first.id}`));

    const claims = await Promise.allSettled(
      [client, as('bob'), client].map((each) => each.claim({ id: first.id })),
    );
    equal(
      claims.map(({ status }) => status),
      ['fulfilled', 'rejected', 'rejected'],
    );
    await rejects(as('bob').close({ id: first.id }), /claimed by ann/);

    await client.close({ id: first.id, reason: 'the first reason' });
    hasFields((await client.close({ id: first.id, reason: 'another' })).bead, {
      close_reason: 'the first reason',
    });
    await rejects(client.claim({ id: first.id }), /is closed/);
    hasFields(await client.claim({ id: second.id }), { status: 'in_progress', assignee: 'ann' });
  },

  async 'lets only its assignee claim an open, assigned bead'({ client, as }) {
    const { id } = await client.add({ title: 'for bob', assignee: 'bob' });
    await rejects(client.claim({ id }), /assigned to bob/);
    hasFields(await as('bob').claim({ id }), { status: 'in_progress', assignee: 'bob' });
  },

  async 'holds back the children of a blocked parent, and leaves a finished epic open'({ client, ready }) {
    const gate = await client.add({ title: 'earlier epic', type: 'epic' });
    const epic = await client.add({ title: 'epic', type: 'epic', dependsOn: [gate.id] });
    const child = await client.add({ title: 'child', parent: epic.id });
    equal(await ready(), ['earlier epic']);

    await client.close({ id: gate.id });
    equal(await ready(), ['child', 'epic']);
    await rejects(client.close({ id: epic.id }), /open children/);
    await client.close({ id: child.id });
    equal(await ready(), ['epic']);
  },

  async 'refuses a cycle and a missing dependency, and frees a bead whose edge is removed'({
    client,
    bd,
    ready,
    store,
  }) {
    const a = await client.add({ title: 'a' });
    const b = await client.add({ title: 'b', dependsOn: [a.id] });
    const c = await client.add({ title: 'c', dependsOn: [b.id] });
    await rejects(bd('dep', 'add', a.id, c.id), /cycle/);
    await rejects(client.add({ title: 'd', dependsOn: ['beads-nowhere'] }), { code: 'not_found' });
    await bd('dep', 'remove', c.id, b.id);
    equal(await ready(), ['a', 'c']);
    equal(await readinessDisputes(store), []);
  },

  async 'changes labels, fields and memories'(subject) {
    const { client, bd } = subject;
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
    hasFields(await shown(subject, id), {
      title: 'new',
      priority: 4,
      description: 'text',
      labels: ['qa', 'x'],
    });
    await bd('remember', '--key=tabs', '--', '-use tabs');
    equal(await client.memories({}), [{ key: 'tabs', value: '-use tabs' }]);
  },

  async 'does a repeated request once'(subject) {
    const { as, ready } = subject;
    const add = (): Promise<Bead> => as('ann', 'req_add').add({ title: 'once' });
    const [{ id }, twin] = await Promise.all([add(), add()]);
    await Promise.all([1, 2].map(() => as('ann', 'req_comment').comment({ id, text: 'once' })));
    equal([twin.id, await ready()], [id, ['once']]);
    equal(threadOf(await shown(subject, id)), [['ann', 'once']]);
  },

  async "stamps the fleet's claims, releases them, and closes several beads with a reason each"({
    client,
    store,
  }) {
    const { ledger, view, writer } = store;
    const reasons = [
      'Said "yes" to C:\\new\\ and to "no"',
      '# is no comment in this reason',
      'Two lines,\nof which this is one',
    ];
    const ids: string[] = [];
    for (const title of ['released', ...reasons.keys()])
      ids.push((await client.add({ title: `${title}` })).id);
    const [released = '', ...closed] = ids;
    const read = async (write: () => Promise<void>): Promise<Bead[]> => {
      await writer.exclusive(() => write().then(() => ledger.refresh(ids)));
      return ids.map((id) => requireBead(view, id));
    };

    for (const bead of await read(() => ledger.claim(ids, 'fleet', 'claim_1'))) {
      hasFields(bead, { status: 'in_progress', assignee: 'fleet' });
      equal(stampOf(bead, 'claim'), 'claim_1');
    }
    const [free] = await read(() =>
      ledger.update([released], { status: 'open', assignee: '', unstamp: true }, 'fleet'),
    );
    hasFields(free, { status: 'open', assignee: undefined });
    equal(free && stampOf(free, 'claim'), undefined);
    const closings = closed.map((id, index) => ({ id, reason: reasons[index] ?? '' }));
    const [, ...done] = await read(() => ledger.close(closings, 'fleet'));
    equal(
      done.map(({ status, close_reason: reason }) => [status, reason]),
      reasons.map((reason) => ['closed', reason]),
    );
  },

  async 'exports what it holds, and takes an older copy back when told to'(subject) {
    const { client, store } = subject;
    const { id } = await client.add({ title: 'as exported', labels: ['dev'] });
    await client.comment({ id, text: 'kept' });
    const exported = (await store.writer.exclusive(() => store.ledger.export())).beads.find(
      (bead) => bead.id === id,
    );
    hasFields(exported, { title: 'as exported', labels: ['dev'] });
    equal(threadOf(exported), [['ann', 'kept']]);
    if (!exported || store.ledger.upstream?.supports('import') === false) return;

    const older = { ...exported, title: 'as restored', updated_at: '2020-01-01T00:00:00Z' };
    await client.importAll({ beads: [older], memories: [], replace: true });
    const bead = await shown(subject, id);
    hasFields(bead, { title: 'as restored' });
    equal(threadOf(bead), [['ann', 'kept']]);
  },
};
