// The promises about beads and claims, judged from the agents' own log, the log of bd's calls and the final ledger.
import { LEASE_MS } from '../faults.ts';
import { PERSONAL } from '../graph.ts';
import type { Expect, Observed } from '../observe.ts';

/** bd rounds its times to the second. */
const ROUNDING_MS = 1000;

export function checkLedger(seen: Observed, expect: Expect) {
  const byBead = Map.groupBy(seen.log, ({ id }) => id);
  const entriesOf = (id: string, kind: string) =>
    byBead.get(id)?.filter((entry) => entry.kind === kind) ?? [];
  const closes = Map.groupBy(seen.closes, (id) => id);
  const reverted = new Set([...seen.history.commits.values()].map(({ reverts }) => reverts));

  const personal = seen.beads.get(PERSONAL.id);
  expect(
    personal?.status === PERSONAL.status &&
      personal.assignee === PERSONAL.assignee &&
      !byBead.has(PERSONAL.id),
    `touched a person's claim: ${PERSONAL.id}`,
  );
  const seeded = new Set([PERSONAL, ...seen.seeds].map(({ id }) => id));
  for (const { id, status, title } of seen.beads.values())
    expect(seeded.has(id) || status === 'closed', `a review was left: ${id} (${title}) is ${status}`);

  for (const { id, title: kind, dependsOn = [] } of seen.seeds) {
    const bead = seen.beads.get(id);
    const starts = entriesOf(id, 'start');
    const isParked =
      kind === 'hopeless' || (entriesOf(id, 'revert').length > 0 && bead?.status === 'blocked');
    expect(
      bead?.status === (isParked ? 'blocked' : 'closed'),
      `lost or left claimed: ${id} is ${bead?.status}`,
    );
    if (bead?.status !== 'closed') continue;
    expect((closes.get(id)?.length ?? 0) <= (reverted.has(id) ? 2 : 1), `closed twice: ${id}`);
    expect(entriesOf(id, 'end').length > 0, `closed without work: ${id}`);
    expect(seen.proven.has(id), `closed without evidence: ${id}`);
    expect(
      starts.every(({ at }) => at < Date.parse(bead.closed_at!) + ROUNDING_MS),
      `started after its close: ${id}`,
    );
    for (const blocker of dependsOn) {
      const [ended, closedAt] = [
        entriesOf(blocker, 'end')[0],
        Date.parse(seen.beads.get(blocker)?.closed_at ?? ''),
      ];
      expect(
        starts.every(({ at, order }) => ended && order > ended.order && at > closedAt - ROUNDING_MS),
        `started before its blocker: ${id}`,
      );
    }
    const ofAgents = bead.comments?.filter(({ text }) => text.startsWith('run_')) ?? [];
    for (const { text: run, created_at: at } of ofAgents) {
      const next = starts[starts.findIndex((start) => start.run === run) + 1];
      expect(
        !next || Date.parse(at) < next.at + (at.includes('.') ? 0 : ROUNDING_MS),
        `a stale run wrote: ${run} on ${id}`,
      );
      expect(
        ofAgents.filter(({ text }) => text === run).length === 1,
        `a comment was doubled: ${run} on ${id}`,
      );
    }
  }

  // The one exception: a frozen worker's agent lives on until just after the thaw.
  for (const { id, at, detail: holder } of seen.log.filter(({ kind }) => kind === 'overlap'))
    expect(
      seen.freezes.some(
        ({ pid, from, to }) =>
          seen.runs.get(holder)?.worker?.includes(`:${pid}.`) && at > from && at < to + LEASE_MS / 2,
      ),
      `two live runs: ${id}`,
    );
  expect(seen.overlappingCalls === 0, `overlapping bd calls: ${seen.overlappingCalls}`);
  expect(seen.survivors.length === 0, `processes left behind: ${seen.survivors.join(', ')}`);
  expect(seen.verification.status === 0, `rouse verify failed: ${seen.verification.stdout}`);
}
