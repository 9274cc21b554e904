import * as fc from 'fast-check';
import { DatabaseSync } from 'node:sqlite';
import { expect, test, vi } from 'vitest';
import { startRun } from '../../services/ledger/scheduling/claim.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { STAMP } from '../../shared/domain/bead.ts';
import { whyOf } from '../../shared/reports/why.ts';
import { agentsToWake, allCandidates, changesSince } from '../../shared/store/startable.ts';
import { codeOf } from '../../shared/support/errors.ts';
import { seedRecords } from '../support/bd-seed.ts';
import { openLedger } from './open.ts';

const mostly = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));

const shape = fc.record({
  history: mostly('none', 'running', 'asked', 'answered', 'taken', 'backoff', 'parked', 'unfinished'),
  fields: mostly<object>(
    {},
    ...['closed', 'in_progress', 'blocked', 'deferred', 'pinned'].map((status) => ({ status })),
    ...['ann', 'bob', 'dev-agent'].map((assignee) => ({ assignee })),
    { issue_type: 'message' },
    { defer_until: '2999-01-01T00:00:00Z' },
    { labels: ['design'] },
  ),
  link: mostly<string | undefined>(undefined, 'blocks', 'parent-child'),
  to: fc.nat(1000),
  madeBy: fc.oneof(fc.constant(undefined), fc.constant(undefined), fc.nat(1000)),
});

/** A ledger of random beads, each with a random past in the fleet. */
async function randomLedger(seed: number) {
  const opened = await openLedger('embedded');
  const { store, project } = opened;
  const { ledger, progress, runs, view } = store;
  const agentMap = loadAgentMap(project.setMap({ dev: { runner: 'sim' } }));
  store.agentMap = async () => agentMap;
  const start = (beadId: string, runId: string) =>
    startRun(store, { runId, beadId, role: 'dev', worker: 'w' });
  const shapes = await fc.sample(shape, { seed, numRuns: 1000, unbiased: true });
  const ids = shapes.map((_, index) => `b-${index}`);
  const put = (beads: ReturnType<typeof seedRecords>) => ledger.import({ beads, memories: [] }, 'ann');
  await put(seedRecords(ids.map((id) => ({ id, labels: ['dev'] }))));

  for (const [index, { history }] of shapes.entries()) {
    const id = ids[index]!;
    const past = progress.get(id);
    if (history === 'backoff') progress.set({ ...past, hold: 'backoff', dueAt: Date.now() + 3_600_000 });
    if (history === 'unfinished') progress.set({ ...past, unfinished: true });
    if (history === 'parked') {
      progress.set({ ...past, hold: 'parked' });
      await ledger.update([id], { status: 'blocked' }, 'rouse');
    }
    if (['running', 'asked', 'answered', 'taken'].includes(history)) await start(id, `run-${id}`);
    if (['asked', 'answered', 'taken'].includes(history)) {
      progress.set({ ...past, hold: 'waiting', claim: runs.require(`run-${id}`).claim });
      runs.forget(`run-${id}`);
      await ledger.comment(id, 'QUESTION: Which?', 'dev-agent');
      if (history !== 'asked') await ledger.comment(id, 'ANSWER: This', 'ann');
      if (history === 'taken') await ledger.update([id], { unstamp: true }, 'bob');
    }
  }
  const makers = [...runs.list().map(({ id }) => id), 'a-pruned-run'];
  await put(
    shapes.map(({ fields, link, to, madeBy }, index) => {
      const bead = view.bead(ids[index]!)!;
      const edge = { issue_id: bead.id, depends_on_id: `b-${to % index}`, type: link! };
      const metadata = { ...bead.metadata, [STAMP.origin]: madeBy && makers[madeBy % makers.length] };
      return { ...bead, ...fields, metadata, dependencies: link && index > 0 ? [edge] : [] };
    }),
  );
  return { ...opened, agentMap, ids, start };
}

test.each([1, 2, 3])("`why`, the watcher's feed and the fleet's claim agree (seed %i)", async (seed) => {
  const { store, agentMap, ids, start } = await randomLedger(seed);
  const codes = ids.map((id) => whyOf(store, agentMap, id).code);
  const next = ids.filter((_, index) => codes[index] === 'no-worker').sort();

  const { candidates, others } = changesSince(store, 0)!;
  expect([...candidates.map(({ id }) => id), ...others.map(([id]) => id)].sort()).toEqual(ids.toSorted());
  for (const feed of [candidates, [...allCandidates(store)]]) {
    const woken = feed.filter((bead) => agentsToWake(agentMap, bead).length > 0);
    expect(woken.map(({ id }) => id).sort()).toEqual(next);
  }
  const answers = await Promise.all(ids.map((id) => start(id, `next-${id}`)));
  expect(ids.filter((_, index) => !('refused' in answers[index]!)).sort()).toEqual(next);

  const all = `assigned backoff blocked children claimed closed deferred held no-worker not-work parked running
    set-aside unrouted waiting`;
  expect([...new Set(codes)].sort()).toEqual(all.split(/\s+/));
});

test.each([1, 2])(
  "a person's claim and their next bead agree with the ready list (seed %i)",
  async (seed) => {
    const { store, client, ids } = await randomLedger(seed);
    const free = store.view.list({ state: 'ready' }).filter(({ bead }) => (bead.assignee ?? 'ann') === 'ann');
    const leaves = free.filter(({ family }) => family === 'none');
    expect(store.view.list({ state: 'ready', takeableBy: 'ann' })).toEqual(leaves);
    for (const id of ids) {
      const outcome = await client.claim({ id }).then(() => 'ok', codeOf);
      expect(outcome, id).toBe(free.some(({ bead }) => bead.id === id) ? 'ok' : 'conflict');
    }
  },
);

test("the watcher's queries scan no table, and a page needs no sorting", async () => {
  const { store } = await openLedger('embedded');
  const all = vi.spyOn(store.db, 'all');
  changesSince(store, 0);
  Array.from(allCandidates(store));
  const db = new DatabaseSync(store.db.path);
  db.exec(`ATTACH '${store.stateDir}/${store.source.file}' AS ledger`);
  const plans = all.mock.calls.map(([sql, ...params]) =>
    (db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(...params) as { detail: string }[]).map(
      ({ detail }) => detail,
    ),
  );
  db.close();
  expect(plans.map(([first]) => /USING INDEX (\w+)/.exec(first!)?.[1])).toEqual([
    'beads_by_seq',
    'beads_by_seq',
    'beads_in_turn',
    'beads_in_turn',
  ]);
  expect(plans.flat().filter((step) => step.startsWith('SCAN'))).toEqual([]);
  expect(plans.slice(2).flat().join()).not.toContain('TEMP B-TREE');
});

test('the commands that are suggested for a parked bead quote its id', async () => {
  const { client, store } = await openLedger('embedded');
  const id = 'rs-$(date)';
  const bead = { id, title: 'Imported', status: 'open', priority: 2, issue_type: 'task' };
  await client.importAll({ beads: [{ ...bead, created_at: '2026-01-01T00:00:00Z' }], memories: [] });
  await client.cancel({ id });
  expect((await client.why({ id })).next).toContain(`rouse logs '${id}'), then: rouse retry '${id}'`);
  expect(store.view.thread(id).at(-1)!.text).toContain(`rouse retry '${id}'`);
});
