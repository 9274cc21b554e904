// The pace of calls, on a clock that only the calls and the rests move.
import * as fc from 'fast-check';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { BdPace } from '../../services/ledger/backends/bd/pace.ts';
import { BdProgram } from '../../services/ledger/backends/bd/program.ts';

const clock = vi.hoisted(() => ({ now: 0 }));

vi.mock(import('../../shared/support/time.ts'), async (original) => ({
  ...(await original()),
  sleep: async (ms: number) => void (clock.now += ms),
}));

beforeEach(() => {
  clock.now = 0;
  const now = vi.spyOn(performance, 'now').mockImplementation(() => clock.now);
  onTestFinished(() => now.mockRestore());
});

const [CALL_MS, ID_MS] = [300, 1500];
/** The number of ids in each call of each batch. */
const SMALL_BATCHES = [[], [[0]], [[1]], [[0], [0], [0]], [[0], [1], [0]]];
const FLEET_ON_EMBEDDED_DOLT = { isEmbedded: true, givesWay: true };

/** Reads and then writes each batch, as the fleet does, with some small calls in between, and returns when the ledger was locked. */
async function drain(settings: Partial<BdPace>, count: number) {
  const pace = Object.assign(new BdPace(), settings);
  const locked: { from: number; until: number }[] = [];
  const call = async (ids: number) => {
    await pace.giveWay('call');
    const ms = CALL_MS + ids * ID_MS;
    locked.push({ from: clock.now, until: (clock.now += ms) });
    if (ids > 0) pace.measured({ kind: 'update', ids }, ms, true);
    pace.wasBusy(ms);
  };
  let batches = 0;
  for (const { length } of pace.split(Array.from({ length: count }), 'write')) {
    for (const batch of [...SMALL_BATCHES[batches++ % SMALL_BATCHES.length]!, [0, length]]) {
      await pace.giveWay('batch', Math.max(1, ...batch));
      for (const ids of batch) await call(ids);
    }
  }
  return locked;
}

test("a person's bd gets in within 10 s, whenever it starts and however its retries fall", async () => {
  const locked = await drain(FLEET_ON_EMBEDDED_DOLT, 100);
  const isLocked = (time: number) => locked.some(({ from, until }) => from <= time && time < until);
  // bd waits 0.5 s, and then half as long again each time up to 5 s, give or take half.
  const jitter = fc.oneof(fc.constantFrom(50, 150), fc.integer({ min: 50, max: 150 }));
  const retries = fc.array(jitter, { minLength: 12, maxLength: 12 });
  const property = fc.property(fc.nat(Math.floor(clock.now)), retries, (start, percents) => {
    let time = start;
    for (const [index, percent] of percents.entries())
      if (isLocked(time)) time += (Math.min(500 * 1.5 ** index, 5000) * percent) / 100;
    expect(time - start + CALL_MS).toBeLessThanOrEqual(10_000);
  });
  await fc.assert(property, { seed: 1, numRuns: 20_000 });
});

test.each([
  ['on a server', { isEmbedded: false, givesWay: true }],
  ["in a person's own command", { isEmbedded: true, givesWay: false }],
])('there is no rest %s', async (_, settings) => {
  const locked = await drain(settings, 20);
  expect(locked.reduce((sum, { from, until }) => sum + until - from, 0)).toBe(clock.now);
});

test('sizes and deadlines follow the last call, and start again from one id after a kill', () => {
  const bd = new BdProgram('bd', '.beads', () => -1, 60_000);
  const state = () => [bd.pace.idsPerCall('write'), bd.deadlineMs({ workload: { kind: 'close', ids: 10 } })];
  expect(state()).toEqual([1, 60_000]);
  bd.pace.measured({ kind: 'close', ids: 4 }, 8000, true);
  expect(state()).toEqual([5, 140_000]);
  // A quick failure says nothing of the time that the work takes.
  bd.pace.measured({ kind: 'close', ids: 4 }, 40, false);
  expect(state()).toEqual([5, 140_000]);
  bd.pace.forget();
  expect(state()).toEqual([1, 60_000]);
});
