import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import type { Run } from '../../shared/domain/run.ts';
import { NO_SPEND, sumOf } from '../../shared/domain/spend.ts';
import { reportOf } from '../../shared/reports/report.ts';
import { openStore } from '../../shared/store/store.ts';
import { parseSince } from '../../shared/support/since.ts';
import { iso, MINUTE, SECOND } from '../../shared/support/time.ts';

const MIDNIGHT = new Date(2027, 0, 6).getTime();
const at = (minutes: number) => iso(MIDNIGHT + minutes * MINUTE);
const usage = (dollars?: number, estimated?: boolean) => ({
  inputTokens: 7,
  outputTokens: 3,
  tokens: 10,
  dollars,
  estimated,
});

afterEach(() => void vi.useRealTimers());

/** The report at 08:00 of a store that holds these runs. */
async function reportOn(runs: Partial<Run>[], since: string, limit?: number) {
  vi.setSystemTime(at(480));
  const store = openStore(undefined, { kind: 'embedded', dir: '', file: 'ledger.db' });
  for (const [n, fields] of runs.entries()) {
    const run = {
      id: `run_${n}`,
      role: 'dev',
      runner: 'claude',
      createdAt: at(-600),
      waitMs: 0,
      artifacts: [],
      ...fields,
    } as Run;
    store.runs.add(run);
    if (!run.outcome) continue;
    store.runs.settle([run.id]);
    store.activity.add(run);
  }
  const report = await reportOf(store, undefined, { since, limit });
  store.db.close();
  return report;
}

test('a run counts whole in the window in which it ends, and work that only landed in it costs nothing', async () => {
  const done = { outcome: 'done' } as const;
  const report = await reportOn(
    [
      { ...done, beadId: 'before', finishedAt: at(-121), usage: usage(1) },
      { ...done, beadId: 'approved', finishedAt: at(-300), concludedAt: at(470), usage: usage(2) },
      { outcome: 'failed', beadId: 'twice', finishedAt: at(-200), usage: usage(4) },
      { ...done, beadId: 'edge', createdAt: at(-130), finishedAt: at(-110), usage: usage(8) },
      { ...done, beadId: 'twice', createdAt: at(-5), finishedAt: at(5), usage: usage(16, true) },
      { outcome: 'failed', beadId: 'killed', finishedAt: at(60), toolCalls: 3 },
      { beadId: 'live', usage: usage(32), toolCalls: 1 },
    ],
    '10h',
  );
  expect(report).toMatchObject({
    since: at(-120),
    spend: { runs: 4, dollars: 56, unpriced: 1, estimated: 1 },
    outcomes: { done: 2, failed: 1 },
    running: 1,
  });
  expect(
    report.beads.map(({ beadId, spend }) => [beadId, spend.runs, spend.dollars, spend.unpriced]),
  ).toEqual([
    ['live', 1, 32, 0],
    ['approved', 0, 0, 0],
    ['killed', 1, 0, 1],
    ['twice', 1, 16, 0],
    ['edge', 1, 8, 0],
  ]);
});

test('the totals are those of the runs and of the beads, wherever the window starts and however few are listed', async () => {
  const second = fc.integer({ min: -180, max: 180 }).map((n) => MIDNIGHT + n * SECOND);
  const run = fc.record({
    beadId: fc.constantFrom('a', 'b', 'c', 'd'),
    outcome: fc.constantFrom('done', 'failed', 'paused', 'submitted'),
    finishedAt: second.map(iso),
    toolCalls: fc.constantFrom(undefined, 2),
    usage: fc.constantFrom(undefined, usage(), usage(0.25), usage(0.5, true)),
  });
  const property = fc.property(fc.array(run), second, async (runs, since) => {
    const report = await reportOn(runs, iso(since));
    const inside = runs.filter(({ finishedAt }) => finishedAt >= report.since);
    const dollars = inside.reduce((sum, each) => sum + (each.usage?.dollars ?? 0), 0);
    expect(since - Date.parse(report.since)).toBeLessThan(MINUTE);
    expect(report.spend).toMatchObject({ runs: inside.length, dollars });
    expect(sumOf(report.beads.map(({ spend }) => spend))).toEqual(report.spend);
    expect(await reportOn(runs, iso(since), 1)).toEqual({ ...report, beads: report.beads.slice(0, 1) });
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
  expect(await reportOn([], '1h')).toMatchObject({ spend: NO_SPEND, beadCount: 0 });
});

test('each bead counts once among more runs than one step reads, also where many end together', async () => {
  const runs = Array.from({ length: 9000 }, (_, n) => ({
    outcome: 'done' as const,
    beadId: `b-${n % 7000}`,
    finishedAt: at(n < 5000 ? 0 : n / 100),
  }));
  expect(await reportOn(runs, '10h', 1)).toMatchObject({ beadCount: 7000, beads: [{ beadId: 'b-1999' }] });
});

test('a time is a length, or a date in the local zone unless it names another', () => {
  const now = Date.parse(at(480));
  const read = (text: string) => iso(parseSince(text, now));
  expect(['90m', ' 1.5H ', '1d', '2027-01-06', '2027-01-05 18:00', '99999999w'].map(read)).toEqual([
    at(390),
    at(390),
    at(-960),
    at(0),
    at(-360),
    iso(0),
  ]);
  expect(read('2027-01-04T18:00+02:00')).toBe('2027-01-04T16:00:00.000Z');
  for (const text of ['', '12', '-1h', 'yesterday', '2026-02-31', '2027-01-05T25:00'])
    expect(() => read(text), text).toThrow('is no time');
  expect(() => read('2027-02-01')).toThrow('in the future');
});
