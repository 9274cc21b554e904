// A run that Rouse stops, as for a lapsed lease or a shutdown, just around the end of its agent.
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { finishRun } from '../../services/ledger/scheduling/finish.ts';
import { localTransport } from '../../services/ledger/transports/local.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { runBead } from '../../services/worker/run/run-bead.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { OWN_FILE, shop } from './shop.ts';

/** Runs one bead in this process. `before` sees each of the worker's requests, as text, before the ledger service does. */
async function runOne({ project, add }: ReturnType<typeof shop>, before) {
  await add('one');
  const mapFile = join(project.dir, 'agents/agent-map.json');
  const agentMap = loadAgentMap(mapFile);
  const store = await openWritableStore(
    { stateDir: project.stateDir, mapFile },
    { agentMap: async () => agentMap },
  );
  const log = pino({ level: 'silent' });
  const transport = localTransport(store, log);
  const lastRun = () => store.runs.list({ beadId: 'beads-one', limit: 1 })[0]!;
  const acts = {
    stop: () => leases.interrupt(),
    fallSilent: () => finishRun(store, { runId: lastRun().id }),
  };
  const leases = new LeaseKeeper(
    async (request) => {
      await before(JSON.stringify(request), acts);
      return transport(request);
    },
    { id: 'w', role: 'dev', slots: 1, leaseMs: 60_000 },
    log,
  );
  onTestFinished(() => leases.end(0).then(() => store.close()));
  await runBead({ leases, agentMap, workDir: project.env.ROUSE_WORK_DIR! }, 'dev', 'beads-one');
  return lastRun();
}

const stopOnceExited = (request: string, { stop }) => request.includes('Exited with status 0') && stop();

test('an agent that had ended well before its run was stopped has submitted its work', async () => {
  expect(await runOne(shop(), stopOnceExited)).toMatchObject({ outcome: 'submitted' });
});

test('work whose pre-commit hook a stop has kept from running is saved, and not submitted', async () => {
  const it = shop(OWN_FILE, { hooks: true });
  it.project.write('.git/hooks/pre-commit', '#!/bin/sh\nexit 1\n', 0o755);
  const run = await runOne(it, (request, { stop }) => request.includes('recordAgentExit') && stop());
  expect([run.outcome, it.user('git show rouse/beads/beads-one:one.txt')]).toEqual(['interrupted', 'work']);
});

test('a run that was stopped spends no attempt if its worker then dies while saving', async () => {
  const run = await runOne(
    shop(`${OWN_FILE}; printf 'At %s\\n' work; sleep 100`),
    (request, { stop, fallSilent }) => {
      if (request.includes('At work')) stop();
      return request.includes('recordWork') && request.includes('"files"') && fallSilent();
    },
  );
  expect(run).toMatchObject({ outcome: 'interrupted' });
});
