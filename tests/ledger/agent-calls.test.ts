// How many real calls of bd an agent's own calls cost. They all wait for one lock, so this bounds the size of a fleet.
import { describe, expect, test } from 'vitest';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import { refreshView } from '../../services/ledger/operations/locked-write.ts';
import { startRun } from '../../services/ledger/scheduling/claim.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { hasBd } from '../support/bd.ts';
import { until } from '../support/wait.ts';
import { openLedger } from './open.ts';

async function startAgent() {
  const { project, store, wrapper } = await openLedger('bd');
  const ledger = project.ledger!;
  const [id] = ledger.seed([{ labels: ['dev'] }]) as [string];
  const agentMap = loadAgentMap(
    project.setMap({ dev: { runner: 'claude', repo: '..', merge: 'rouse/integration' } }),
  );
  store.agentMap = async () => agentMap;
  await startRun(store, { runId: 'run_1', beadId: id, role: 'dev', worker: 'w' });
  const before = wrapper!.calls().length;
  return {
    id,
    ledger,
    wrapper: wrapper!,
    store,
    worker: createClient(directTransport(store), SERVICE_CALLER),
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
  test('comment is one call, and its claim and its close wait for no other', async () => {
    const { id, bd, commands, store, texts } = await startAgent();
    await bd(['comments', 'add', id, 'Started']);
    await store.writer.exclusive(async () => {
      await bd(['update', id, '--claim']);
      await bd(['close', id, '--reason', 'Finished']);
    });
    expect([commands(), texts()]).toEqual([['comments'], ['Started']]);
    expect(store.view.thread(id)).toMatchObject([{ author: 'dev-agent', text: 'Started' }]);
    expect(store.runs.get('run_1')?.closeReason).toBe('Finished');
  });

  test("comment hides none of a person's that came just before it", async () => {
    const { id, bd, ledger, store, worker } = await startAgent();
    const poll = async () => (await worker.pollRun({ runId: 'run_1' })).news;
    ledger.bd('update', id, '--description', 'Changed');
    await refreshView(store, { ids: [id] });
    ledger.bd('comments', 'add', id, 'From a person');
    // bd orders comments by whole seconds.
    const second = Math.ceil(Date.now() / 1000) * 1000;
    await until(() => Date.now() > second + 500, 'the next second');
    await bd(['comments', 'add', id, 'Started']);
    await worker.markSeen({ runId: 'run_1', seen: (await poll())!.seen });
    await refreshView(store, { ids: [id] });
    expect((await poll())?.comments).toMatchObject([{ text: 'From a person' }]);
  });

  test('submission is no call, and does not land if a person had closed the bead', async () => {
    const { id, bd, commands, ledger, store, worker } = await startAgent();
    const [runId, jobId, tip, commit] = ['run_1', 'job_1', '1'.repeat(40), '2'.repeat(40)];
    await bd(['close', id]);
    await worker.recordWork({ runId, work: { commit, base: tip, changed: true, files: ['a'] } });
    ledger.bd('close', id, '--reason', 'Not wanted');
    expect(await worker.finishRun({ runId, ending: { kind: 'finished' } })).toMatchObject({
      outcome: 'submitted',
    });
    expect(commands()).toEqual([]);

    await worker.startLandingJob({ jobId, role: 'dev' });
    const report = {
      survey: { tip },
      onto: tip,
      placements: [[runId, { kind: 'stacked', commit }]],
      check: { commit, passed: true, output: '' },
    };
    expect(await worker.reportLandingJob({ jobId, report })).toEqual({ land: false });
    expect(store.runs.get(runId)?.outcome).toBe('cancelled');
    expect(store.view.bead(id)?.close_reason).toBe('Not wanted');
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
