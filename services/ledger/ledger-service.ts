import { runAsLeader } from '../../shared/redis/leader.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { servedSource } from '../../shared/store/store.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { ServiceStack, type Service } from '../../shared/support/loop.ts';
import { HealthReporter } from './health.ts';
import { lookAgainAtAll } from './landing/due-jobs.ts';
import { startMaintenance } from './maintenance.ts';
import { readAllAgain } from './pull-requests/schedule.ts';
import { localTransport } from './transports/local.ts';
import { answerRequests } from './transports/redis-server.ts';
import type { WritableStore } from './writable-store.ts';

/** The one writer. Replicas share the state directory, and all but the holder of the lease stand by. */
export function startLedgerService(
  store: WritableStore,
  context: Omit<ServiceContext, 'transport'>,
): Service {
  const { connection, settings, log } = context;
  const holder = serviceId('ledger');
  servedSource(store.db).set(store.source);
  lookAgainAtAll(store);
  readAllAgain(store);
  return runAsLeader(connection, {
    name: 'ledger',
    holder,
    ttlMs: settings.leaseMs / 4,
    log,
    start: (isCurrent) =>
      ServiceStack.build(async (stack) => {
        const health = stack.add(new HealthReporter(store, holder, log));
        stack.add(startMaintenance(store, context, health));
        stack.add(await answerRequests(connection, localTransport(store, log), isCurrent));
        log.info(`Serving the ${store.source.kind} ledger in ${store.source.dir}`);
      }),
  });
}
