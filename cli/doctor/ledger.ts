import { hasLedger } from '../../services/ledger/backends/choose.ts';
import { noLedger, openWritableStore } from '../../services/ledger/writable-store.ts';
import type { Paths } from '../../shared/config/paths.ts';
import { ledgerStatus } from '../../shared/reports/status.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { withTimeout, type ServiceStack } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import type { Check } from './finding.ts';
import { readinessDisputes } from './readiness.ts';

export async function checkLedger(check: Check, paths: Paths, stack: ServiceStack): Promise<void> {
  const findings: [string, string][] = [];
  await check('ledger', async () => {
    if (!hasLedger(paths)) throw noLedger();
    const store = await openWritableStore(paths, { create: false, agentMap: async () => undefined });
    const { ledger, lock, writer, view } = store;
    const [holder, service] = [lock.holder(), ledgerStatus(store).holder];
    findings.push(
      ['lock', holder ? `held by ${holder}` : 'free'],
      ['fleet', service ? `the ledger service is ${service}` : 'not running'],
    );
    // Only the wait for the lock is bounded here. bd's calls have their own deadlines.
    await withTimeout(
      20 * SECOND,
      writer.exclusive(async () => undefined),
    );
    stack.defer(() => store.close());
    const disputes = await readinessDisputes(store);
    if (disputes.length > 0) throw new RouseError('conflict', disputes.join('\n'));
    const program = ledger.upstream ? ` ${ledger.upstream.version} (${ledger.upstream.path})` : '';
    return `${store.source.kind}${program} in ${ledger.dir}, with ${view.count('ready')} ready`;
  });
  for (const [name, detail] of findings) await check(name, () => detail);
}
