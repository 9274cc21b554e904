import { expect, test } from 'vitest';
import { createBdLedger } from '../support/bd.ts';
import { onBothLedgers } from '../support/project.ts';
import { runChaos } from './harness.ts';

onBothLedgers('a short run of the fault harness', (kind) => {
  test('breaks no promise under a few of its faults', { timeout: 400_000 }, async () => {
    const size =
      kind === 'bd' ? { beads: 20, faults: 6, createLedger: createBdLedger } : { beads: 40, faults: 9 };
    expect(await runChaos({ seed: 7, workers: 1, layout: 'local', ...size })).toMatchObject({
      violations: [],
      faults: size.faults,
    });
  });
});
