// How many real calls of bd an agent's own calls cost. They all wait for one lock, so this bounds the size of a fleet.
import { describe, expect, test } from 'vitest';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import { startRun } from '../../services/ledger/scheduling/claim.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient } from '../../shared/protocol/client.ts';
import { hasBd } from '../support/bd.ts';
import { until } from '../support/wait.ts';
import { openLedger } from './open.ts';

async function startAgent() {
  const { project, store, wrapper } = await openLedger('bd');
  const ledger = project.ledger!;
  const [id] = ledger.seed([{ labels: ['dev'] }]) as [string];
  const agentMap = loadAgentMap(project.setMap({ dev: { runner: 'sim' } }));
  store.agentMap = async () => agentMap;
  await startRun(store, { runId: 'run_1', beadId: id, role: 'dev', worker: 'w' });
  const before = wrapper!.calls().length;
  return {
    id,
    ledger,
    wrapper: wrapper!,
    store,
    bd: (args: string[], request?: string) =>
      createClient(directTransport(store), { actor: 'dev-agent', run: 'run_1', request }).bd({
        args,
        files: [],
      }),
    commands: () =>
      wrapper!
        .calls()
        .slice(before)
        .map(({ args }) => args.find((arg) => !arg.startsWith('-'))),
    texts: () => ledger.json<{ text: string }[]>('comments', id).map(({ text }) => text),
  };
}

describe.skipIf(!hasBd)("an agent's", () => {
  test('comment is a write and a read back, and its close is no call', async () => {
    const { id, bd, commands, texts } = await startAgent();
    await bd(['comments', 'add', id, 'Started']);
    await bd(['close', id]);
    expect([commands(), texts()]).toEqual([['comments', 'comments'], ['Started']]);
  });

  test("comment is not taken for written because of a person's, nor written twice", async () => {
    const { id, bd, ledger, texts, wrapper } = await startAgent();
    ledger.bd('comments', 'add', id, 'From a person');
    wrapper.setFault({ kind: 'fail', only: ['comments add'] });
    await expect(bd(['comments', 'add', id, 'Started'], 'first')).rejects.toThrow('injected');
    // Now the write lands, but reading it back fails.
    wrapper.setFault({ kind: 'fail', when: 'after', only: ['comments add', `comments ${id}`] });
    await expect(bd(['comments', 'add', id, 'Started'], 'first')).rejects.toThrow('injected');
    wrapper.clearFault();
    await bd(['comments', 'add', id, 'Started'], 'first');
    expect(texts()).toEqual(['From a person', 'Started']);
  });

  test('read shares a call with the same reads that wait, but not with one that has begun', async () => {
    const { id, bd, commands, store } = await startAgent();
    const reads = [bd(['ready']), bd(['ready']), bd(['show', id]), bd(['ready'])];
    const { upstream } = store.ledger;
    const call = upstream!.call.bind(upstream);
    upstream!.call = (asked) => {
      if (reads.length === 4) reads.push(bd(['ready']));
      return call(asked);
    };
    await until(() => reads.length === 5, 'the first call');
    await Promise.all(reads);
    expect(commands()).toEqual(['ready', 'show', 'ready']);
  });
});
