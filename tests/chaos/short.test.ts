import { expect, test } from 'vitest';
import { createBdLedger } from '../support/bd.ts';
import { onBothLedgers } from '../support/project.ts';
import { runChaos } from './harness.ts';

onBothLedgers('a short run of the fault harness', (kind) => {
  test('breaks no promise under one fault of each kind', { timeout: 400_000 }, async () => {
    const size =
      kind === 'bd' ? { beads: 80, faults: 13, createLedger: createBdLedger } : { beads: 200, faults: 9 };
    expect(await runChaos({ seed: 7, workers: 1, layout: 'local', ...size })).toMatchObject({
      violations: [],
      faults: size.faults,
    });
  });
});
