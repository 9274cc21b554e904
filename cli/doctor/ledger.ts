import { hasLedger } from '../../services/ledger/backends/choose.ts';
import { noLedger, openWritableStore } from '../../services/ledger/writable-store.ts';
import type { Paths } from '../../shared/config/paths.ts';
import { ledgerStatus } from '../../shared/reports/status.ts';
import { withTimeout, type ServiceStack } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import type { Check } from './finding.ts';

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
    await withTimeout(
      20 * SECOND,
      writer.exclusive(() => ledger.sync('unclosed')),
    );
    stack.defer(() => store.close());
    const program = ledger.upstream ? ` ${ledger.upstream.version} (${ledger.upstream.path})` : '';
    return `${store.source.kind}${program} in ${ledger.dir}, with ${view.count('ready')} ready`;
  });
  for (const [name, detail] of findings) await check(name, () => detail);
}
