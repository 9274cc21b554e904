// Decides from the agents' own log, the bd wrapper's log and the final ledger whether the promises held.
import type { Bead } from '../../shared/domain/bead.ts';
import { groupBy } from '../../shared/support/lists.ts';
import type { SeedBead } from '../support/bd-seed.ts';
import { LEASE_MS, type Freeze } from './faults.ts';

export interface Observed {
  seeds: SeedBead[];
  beads: Map<string, Bead>;
  agentLog: string;
  /** An id for each time that a bead was written as closed. */
  closes: string[];
  overlappingCalls: number;
  freezes: Freeze[];
  /** The beads for which `done` evidence is sealed. */
  proven: Set<string>;
  verification: { status: number | null; stdout: string };
  survivors: number[];
}

/** bd rounds its times to the second. */
const ROUNDING_MS = 1000;

export function check(seen: Observed) {
  const events = seen.agentLog
    .trim()
    .split('\n')
    .map((line, order) => {
      const [kind, id, run, micros, holder] = line.split(' ');
      return { kind, id, run, order, at: Number(micros) / 1000, holder: Number(holder) };
    });
  const byBead = groupBy(events, ({ id }) => id);
  const eventsOf = (id: string, kind: string) => byBead.get(id)?.filter((event) => event.kind === kind) ?? [];
  const closes = groupBy(seen.closes, (id) => id);
  const violations: string[] = [];
  const check = (holds: unknown, violation: string) => void (holds || violations.push(violation));

  for (const { id, status, assignee, dependsOn = [] } of seen.seeds as (SeedBead & { id: string })[]) {
    const bead = seen.beads.get(id);
    const starts = eventsOf(id, 'start');
    if (status === 'in_progress') {
      check(
        bead?.status === status && bead.assignee === assignee && starts.length === 0,
        `touched a person's claim: ${id}`,
      );
      continue;
    }
    check(bead?.status === 'closed', `lost or left claimed: ${id} is ${bead?.status}`);
    if (bead?.status !== 'closed') continue;
    check((closes.get(id)?.length ?? 0) <= 1, `closed twice: ${id}`);
    check(eventsOf(id, 'end').length > 0, `closed without work: ${id}`);
    check(seen.proven.has(id), `closed without evidence: ${id}`);
    check(
      starts.every(({ at }) => at < Date.parse(bead.closed_at!) + ROUNDING_MS),
      `started after its close: ${id}`,
    );
    for (const blocker of dependsOn) {
      const [ended, closedAt] = [
        eventsOf(blocker, 'end')[0],
        Date.parse(seen.beads.get(blocker)?.closed_at ?? ''),
      ];
      check(
        starts.every(({ at, order }) => ended && order > ended.order && at > closedAt - ROUNDING_MS),
        `started before its blocker: ${id}`,
      );
    }
    for (const { text: run, created_at: at } of bead.comments ?? []) {
      const next = starts[starts.findIndex((start) => start.run === run) + 1];
      check(
        !next || Date.parse(at) < next.at + (at.includes('.') ? 0 : ROUNDING_MS),
        `a stale run wrote: ${run} on ${id}`,
      );
      check(
        bead.comments!.filter(({ text }) => text === run).length === 1,
        `a comment was doubled: ${run} on ${id}`,
      );
    }
  }

  // The one exception: a frozen worker's agent lives on until just after the thaw.
  const overlaps = events.filter(({ kind }) => kind === 'overlap');
  for (const { id, at, holder } of overlaps)
    check(
      seen.freezes.some(({ pid, from, to }) => pid === holder && at > from && at < to + LEASE_MS / 2),
      `two live runs: ${id}`,
    );
  check(seen.overlappingCalls === 0, `overlapping bd calls: ${seen.overlappingCalls}`);
  check(seen.survivors.length === 0, `processes left behind: ${seen.survivors.join(', ')}`);
  check(seen.verification.status === 0, `rouse verify failed: ${seen.verification.stdout}`);

  const beyondFirst = (kind: string) =>
    [...byBead.keys()].reduce((sum, id) => sum + Math.max(0, eventsOf(id!, kind).length - 1), 0);
  return {
    violations,
    ranAgain: beyondFirst('start'),
    finishedAgain: beyondFirst('end'),
    besideFrozen: overlaps.length,
  };
}
