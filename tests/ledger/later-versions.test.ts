// Each later bd here is an imitation round the real 0.62; see support/bd-imitation.mjs.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { supports } from '../../services/ledger/backends/bd/versions.ts';
import { endSilentRuns } from '../../services/ledger/scheduling/follow-ups.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import type { imitate, Imitation } from '../support/bd-imitation.ts';
import type { SeedBead } from '../support/bd-seed.ts';
import { canImitate } from '../support/bd.ts';
import { openLedger } from './open.ts';

async function open(imitation: Imitation, seeds: SeedBead[] = []) {
  const opened = await openLedger('bd', imitation);
  const { project, store, wrapper } = opened;
  const ledger = project.ledger as ReturnType<typeof imitate>;
  const ids = seeds.length > 0 ? ledger.seed(seeds.map((seed) => ({ labels: ['dev'], ...seed }))) : [];
  const agentMap = loadAgentMap(project.setMap({ dev: { runner: 'sim' } }));
  store.agentMap = async () => agentMap;
  const service = createClient(directTransport(store), SERVICE_CALLER);
  return {
    ...opened,
    ledger,
    ids,
    service,
    start: (beadId: string, runId = `run_${beadId}`) =>
      service.startRun({ runId, beadId, role: 'dev', worker: 'w', direct: true }),
    /** Under the lock, with the beads read. */
    write: (work: () => Promise<void>) => store.writer.exclusive(() => store.ledger.refresh(ids).then(work)),
    truth: (id: string) => ledger.json('show', id)[0]!,
    callsOf: (command: string) => wrapper!.calls().filter(({ args }) => args.includes(command)),
  };
}

test('1.2.1 is the code of 1.3, and 1.2.2 that of 1.1', () => {
  const versions = ['1.1.2', '1.2.1', '1.2.2', '1.3.0', '1.10.0'];
  expect(versions.filter((version) => supports(version, 'guardedUpdate'))).toEqual([
    '1.2.1',
    '1.3.0',
    '1.10.0',
  ]);
});

describe.skipIf(!canImitate)('claims', () => {
  test('one that a kill tore from its stamp is finished, and its run goes on', async () => {
    const { ids, start, truth } = await open({ version: '1.2.2', tearsClaims: true }, [{}]);
    expect(await start(ids[0]!)).toMatchObject({ beadId: ids[0] });
    expect(truth(ids[0]!)).toMatchObject({
      status: 'in_progress',
      metadata: { rouse_claim: expect.any(String) },
    });
  });

  test('one that was torn as Rouse lost track of it is released with its run', async () => {
    const { ids, start, store, truth } = await open({ version: '1.2.2', tearsClaims: true }, [{}]);
    const { upstream } = store.ledger;
    const call = upstream!.call.bind(upstream);
    vi.spyOn(upstream!, 'call').mockImplementation(async (asked) => {
      const result = await call(asked);
      if (asked.args.includes('--claim')) throw new Error('The power is cut.');
      return result;
    });
    await expect(start(ids[0]!)).rejects.toThrow('power');
    expect(truth(ids[0]!).metadata?.rouse_claim).toBeUndefined();
    await endSilentRuns(store, Infinity);
    expect(truth(ids[0]!).status).toBe('open');
  });

  test.each(['0.62.0', '1.3.0'])(
    "one made under the fleet's name just before its own is left alone (%s)",
    async (version) => {
      const { ids, ledger, store, truth, write } = await open({ version }, [{}]);
      await write(async () => {
        ledger.bd('--actor=dev-agent', 'update', ids[0]!, '--claim');
        await store.ledger.claim(ids, 'dev-agent', 'claim_1');
      });
      expect(truth(ids[0]!).metadata?.rouse_claim).toBeUndefined();
    },
  );

  test("on 1.3 the fleet's take no lease for `bd reclaim` to end, and a release spares a bead taken meanwhile", async () => {
    const { ids, client, ledger, start, store, truth, write } = await open({ version: '1.3.0' }, [{}, {}]);
    const [fleets, persons] = ids as [string, string];
    await start(fleets);
    await client.claim({ id: persons });
    ledger.imitated('reclaim');
    expect([truth(fleets).status, truth(persons).status]).toEqual(['in_progress', 'open']);

    const release = write(async () => {
      ledger.bd('update', fleets, '--assignee=bob');
      await store.ledger.update([fleets], { status: 'open', assignee: '', unstamp: true }, 'dev-agent');
    });
    await expect(release).rejects.toThrow('status 13');
    expect(truth(fleets)).toMatchObject({ status: 'in_progress', assignee: 'bob' });
  });
});

describe.skipIf(!canImitate)('closes', () => {
  test('go in one `bd batch` on embedded Dolt, but for the step of a molecule, which stays closed', async () => {
    const seeds = [
      {},
      {},
      { id: 'beads-mol', issue_type: 'epic', labels: ['template'] },
      { parent: 'beads-mol' },
    ];
    const { ids, store, truth, write, callsOf } = await open({ version: '1.2.2', embedded: true }, seeds);
    const tasks = ids.filter((id) => id !== 'beads-mol');
    const reasonOf = (id: string) => `Said "done" to ${id}, in C:\\"`;
    vi.spyOn(store.ledger.upstream!.pace, 'idsPerCall').mockReturnValue(10);
    await write(() =>
      store.ledger.close(
        tasks.map((id) => ({ id, reason: reasonOf(id) })),
        'ann',
      ),
    );
    expect(tasks.map((id) => truth(id).close_reason)).toEqual(tasks.map(reasonOf));
    expect([callsOf('batch').length, callsOf('close').length]).toEqual([1, 1]);
    expect([truth('beads-mol').status, store.view.bead('beads-mol')!.status]).toEqual(['closed', 'closed']);
  });

  test('whose reasons are too long for one command line go in a call each', async () => {
    const { store } = await open({ version: '1.0.5' });
    const { upstream } = store.ledger;
    vi.spyOn(upstream!.pace, 'idsPerCall').mockReturnValue(10);
    const reasonsPerCall: number[] = [];
    await store.writer.exclusive(async () => {
      // Only the command lines matter here, so bd answers that it has no such beads.
      vi.spyOn(upstream!, 'call').mockImplementation(async ({ args }) => {
        if (args[0] === 'close')
          reasonsPerCall.push(args.filter((arg) => arg.startsWith('--reason=')).length);
        return { status: 0, stdout: '[]', stderr: '' };
      });
      // Eight of these fill 512 KiB exactly, in half as many characters.
      const closings = [...'àáâãäåæçè'].map((letter, n) => ({
        id: `beads-${n}`,
        reason: letter.repeat(32 * 1024),
      }));
      await store.ledger.close(closings.slice(0, 8), 'ann');
      await store.ledger.close(closings, 'ann');
    });
    expect(reasonsPerCall).toEqual([8, ...Array(9).fill(1)]);
  });

  test("satisfy `validation.on-close`, which refuses only a person's own short reason", async () => {
    const { ids, client, ledger, store, truth, write } = await open({ version: '1.2.2', embedded: true }, [
      {},
      {},
      {},
      {},
    ]);
    writeFileSync(join(ledger.beadsDir, 'config.yaml'), 'validation:\n  on-close: error\n');
    vi.spyOn(store.ledger.upstream!.pace, 'idsPerCall').mockReturnValue(2);
    const reasons = ['Done', 'This one is long enough as it is', 'Fixed'];
    await write(() =>
      store.ledger.close(
        reasons.map((reason, index) => ({ id: ids[index]!, reason })),
        'ann',
      ),
    );
    expect(ids.map((id) => truth(id).close_reason)).toEqual([
      'Done (closed through Rouse)',
      reasons[1],
      'Fixed (closed through Rouse)',
      undefined,
    ]);
    await expect(client.close({ id: ids[3]!, reason: 'Meh' })).rejects.toMatchObject({
      code: 'invalid',
      message: expect.stringContaining('20+ characters'),
    });
  });
});

describe.skipIf(!canImitate)('an import of an older copy', () => {
  async function replace(imitation: Imitation) {
    const { ids, client, truth } = await open(imitation, [
      { title: 'newer', updated_at: new Date().toISOString() },
    ]);
    const older = { ...truth(ids[0]!), title: 'older', updated_at: '2020-01-01T00:00:00Z' };
    await client.importAll({ beads: [older], memories: [], replace: true });
    return truth(ids[0]!).title;
  }

  test.each(['1.0.5', '1.1.0'])('replaces the bead on %s', async (version) => {
    expect(await replace({ version })).toBe('older');
  });

  test('fails where bd skips it without a word', async () => {
    await expect(replace({ version: '1.1.0', ignoresAllowStale: true })).rejects.toThrow(
      '1 of 1 beads did not arrive',
    );
  });
});

describe.skipIf(!canImitate)('on 1.3', () => {
  test('a bead waits for what its edge also blocks on, a deferral ends, and a task may wait for an epic', async () => {
    const waits = { issue_id: 'beads-waiter', depends_on_id: 'beads-spawner', type: 'waits-for' };
    const { bd, client, ledger, ready } = await open({ version: '1.3.0' }, [
      { id: 'beads-spawner' },
      { id: 'beads-waiter', dependencies: [waits] },
      { id: 'beads-due', status: 'deferred', defer_until: '2020-01-01T00:00:00Z' },
      { id: 'beads-icebox', status: 'deferred' },
      { id: 'beads-epic', issue_type: 'epic' },
      { id: 'beads-task' },
    ]);
    // No other command of 0.62 writes this: its import drops an edge's metadata.
    ledger.bd('sql', `UPDATE dependencies SET metadata = '{"gate":"all-children","also_blocks":true}'`);
    await bd('dep', 'add', 'beads-task', 'beads-epic');
    expect(await ready()).toEqual(['beads-due', 'beads-epic', 'beads-spawner']);
    for (const id of ['beads-spawner', 'beads-epic']) await client.close({ id });
    expect(await ready()).toEqual(['beads-due', 'beads-task', 'beads-waiter']);
  });

  test('the migration of an older ledger is left to the user', async () => {
    const { ledger, ready, wrapper } = await open({ version: '1.3.0' }, [{ title: 'one' }]);
    writeFileSync(join(ledger.beadsDir, '.local_version'), '1.2.2\n');
    await expect(ready()).rejects.toThrow(/last used by bd 1\.2\.2.*run 'bd status' yourself/);
    expect(wrapper!.calls().map(({ args }) => args)).toEqual([['version']]);
    ledger.imitated('status');
    expect(await ready()).toEqual(['one']);
  });
});

describe.skipIf(!canImitate)('settings and side effects', () => {
  test('no filter, limit or routing hides a part of the ledger', async () => {
    vi.stubEnv('BEADS_MAX_ROWS', '1');
    const { ledger, ready } = await open({ version: '1.3.0' }, [{ title: 'one' }, { title: 'two' }]);
    const config = join(ledger.beadsDir, 'config.yaml');
    writeFileSync(config, 'directory:\n  labels:\n    project: web\n');
    expect(ledger.json('list')).toEqual([]);
    expect(await ready()).toEqual(['one', 'two']);

    const other = (await openLedger('bd')).project.ledger!;
    other.seed([{ title: 'elsewhere' }]);
    writeFileSync(config, `routing:\n  mode: auto\n  maintainer: ${other.dir}\n`);
    expect(ledger.json('list').map(({ title }) => title)).toEqual(['elsewhere']);
    expect(await ready()).toEqual(['one', 'two']);
  });

  test("an agent's `--defer` changes no status", async () => {
    const { ids, start, store, truth } = await open({ version: '1.0.1' }, [{}, {}]);
    await start(ids[0]!, 'run_1');
    const agent = createClient(directTransport(store), { actor: 'dev-agent', run: 'run_1' });
    for (const id of ids) await agent.bd({ args: ['update', id, '--defer=2099-01-01'], files: [] });
    expect(ids.map(truth).map(({ status, defer_until: until }) => [status, Boolean(until)])).toEqual([
      ['in_progress', true],
      ['open', true],
    ]);
  });

  test("1.0.4 adds nothing to git's index, and is refused on a server while there is an export to reload", async () => {
    const { client, ledger, ready } = await open({ version: '1.0.4', exportsItself: true });
    await client.add({ title: 'one' });
    expect(execFileSync('git', ['ls-files'], { cwd: ledger.dir, encoding: 'utf8' })).toBe('');
    await expect(ready()).rejects.toThrow(/1\.0\.4 loads .*issues\.jsonl over the ledger/);
    rmSync(join(ledger.beadsDir, 'issues.jsonl'));
    expect(await ready()).toEqual(['one']);
  });
});
