import { describe, onTestFinished } from 'vitest';
import type { Imitation } from './bd-imitation.ts';
import { createBdLedger, hasBd } from './bd.ts';
import { openFolder } from './folder.ts';
import { redisUrl } from './redis.ts';

export { ROOT, script, type Project, type Result, type RunOptions, type Started } from './folder.ts';

export type LedgerKind = 'embedded' | 'bd';

/** Declares the same tests for each ledger. */
export function onBothLedgers(name: string, declare: (kind: LedgerKind) => void) {
  describe(`${name} (embedded)`, () => declare('embedded'));
  describe.skipIf(!hasBd)(`${name} (bd)`, () => declare('bd'));
}

/** A user's folder that is removed, with all that it started, after the test. */
export function createProject(
  kind: LedgerKind = 'embedded',
  map?: Record<string, object>,
  imitation?: Imitation,
) {
  const project = openFolder({
    createLedger: kind === 'bd' ? (dir) => createBdLedger(dir, imitation) : undefined,
    redisUrl: redisUrl(),
    map,
  });
  onTestFinished(project.dispose);
  return project;
}
