import { describe, expect, test } from 'vitest';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { openLedger } from './open.ts';

describe.skipIf(!hasBd)('the lock on a bd ledger', () => {
  test('is not kept by a server that bd leaves running', async () => {
    const { client, store, wrapper } = await openLedger('bd');
    wrapper!.setFault({ kind: 'server' });
    await client.add({ title: 'one' });
    expect(process.kill(wrapper!.servers()[0]!, 0)).toBe(true);
    expect(store.lock.holder()).toBeUndefined();
  });

  test('lasts as long as the bd call of a process that was killed, and no longer', async () => {
    const project = createProject('bd');
    await project.ok(['add', 'first']);
    const wrapper = wrapBd(project.ledger!);
    Object.assign(project.env, wrapper.env);
    wrapper.setFault({ kind: 'delay', ms: 2000, only: ['create'], once: true });
    const killed = project.start(['add', 'slow']);
    await until(() => wrapper.calls().some(({ args }) => args.includes('create')), 'the slow call');
    await killed.stop('SIGKILL');

    expect((await project.json(['list'])).map(({ title }: { title: string }) => title).sort()).toEqual([
      'first',
      'slow',
    ]);
    expect(wrapper.overlaps()).toEqual([]);
  });
});
