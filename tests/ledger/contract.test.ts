import { test } from 'vitest';
import { CONTRACT } from '../../cli/doctor/contract/clauses.ts';
import { onBothLedgers } from '../support/project.ts';
import { openLedger } from './open.ts';

// The clauses hold the assertions, since `rouse doctor --ledger` runs them too.
onBothLedgers('a ledger', (kind) => {
  for (const [promise, clause] of Object.entries(CONTRACT))
    test(promise, async () => clause(await openLedger(kind)));
});
