import { lead } from '../../shared/redis/leader.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { servedSource } from '../../shared/store/store.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { Stack, type Service } from '../../shared/support/loop.ts';
import { HealthReporter } from './health.ts';
import { keepBooks } from './maintenance.ts';
import { localLine } from './transports/local.ts';
import { answerRequests } from './transports/redis-server.ts';
import type { Books } from './writable-store.ts';

/** The one writer. Replicas share the state directory, and all but the holder of the lease stand by. */
export function startLedgerService(books: Books, context: Omit<ServiceContext, 'line'>): Service {
  const { hub, settings, log } = context;
  const holder = serviceId('ledger');
  servedSource(books.db).set(books.source);
  return lead(hub, {
    name: 'ledger',
    holder,
    ttlMs: settings.leaseMs / 4,
    log,
    start: (isCurrent) =>
      Stack.build(async (stack) => {
        const health = stack.add(new HealthReporter(books, holder, log));
        stack.add(keepBooks(books, context, health));
        stack.add(await answerRequests(hub, localLine(books), isCurrent));
        log.info(`Serving the ${books.source.kind} ledger in ${books.source.dir}`);
      }),
  });
}
