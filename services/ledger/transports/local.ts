import { CATALOG } from '../../../shared/protocol/catalog.ts';
import { checkRequest } from '../../../shared/protocol/check-request.ts';
import type { Request } from '../../../shared/protocol/client.ts';
import { codeOf, messageOf, RouseError } from '../../../shared/support/errors.ts';
import type { Log } from '../../../shared/support/log.ts';
import { directTransport } from '../operations/handlers.ts';
import { keptAnswer, keepAnswer } from '../request-log.ts';
import type { WritableStore } from '../writable-store.ts';

/** The ledger service's entrance, within its process. Requests from Redis and from a run's socket end here too. */
export function localTransport(store: WritableStore, log: Log): (received: unknown) => Promise<unknown> {
  const handle = directTransport(store);

  const underWay = new Map<string, Promise<unknown>>();

  const answer = async (request: Request): Promise<unknown> => {
    const id = request.caller.request;
    const kept = keptAnswer(store.db, id);
    if (kept) return kept.result;
    const result = await handle(request);
    keepAnswer(store.db, id, result);
    return result;
  };

  /** A repeat that arrives before the first has been answered shares that answer. */
  const answerOnce = (request: Request): Promise<unknown> => {
    const id = request.caller.request;
    return underWay.getOrInsertComputed(id, () => answer(request).finally(() => underWay.delete(id)));
  };

  return async (received) => {
    const request = checkRequest(received);
    const { operation, caller } = request;
    try {
      return await (CATALOG[operation].safeToRepeat || caller.once ? handle(request) : answerOnce(request));
    } catch (error) {
      if (codeOf(error) !== 'internal') throw error;
      log.error({ err: error, operation }, `A bug in Rouse failed '${operation}': ${messageOf(error)}`);
      throw new RouseError(
        'internal',
        `A bug in Rouse failed '${operation}'. The ledger service's log has the details.`,
      );
    }
  };
}
