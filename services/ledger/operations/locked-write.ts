import { isOurs } from '../../../shared/domain/claim.ts';
import { hasBead, type BeadRun } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { Threads } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { keepAnswer, keptAnswer, memorize, recall } from '../request-log.ts';
import { asOwnWrite } from '../scheduling/news.ts';
import type { WritableStore } from '../writable-store.ts';

export interface WriteContext {
  /** The calling agent's run, which is live and still holds its bead. */
  run?: BeadRun;
  /** An earlier try of this request may have done part of the work. */
  repeat: boolean;
}

function requireHeldBead({ runs, view }: WritableStore, runId: string): void {
  const run = runs.requireLive(runId);
  if (hasBead(run) && run.cancelledBy === undefined && isOurs(view.bead(run.beadId), run.claim)) return;
  throw new RouseError(
    'superseded',
    `Run ${run.id} no longer holds its bead, so it can change nothing more.`,
  );
}

function callingRun(store: WritableStore, caller: Caller): BeadRun | undefined {
  if (caller.run === undefined) return undefined;
  // Safeguard: fencing
  requireHeldBead(store, caller.run);
  return store.runs.get(caller.run) as BeadRun;
}

type Work<T> = (context: WriteContext) => Promise<T>;

/** A repeat of a finished request gets what `work` returned the first time, so that must be the operation's whole answer. */
async function writeOnce<T>(
  store: WritableStore,
  caller: Caller,
  ids: readonly string[],
  work: Work<T>,
): Promise<T> {
  const kept = keptAnswer<T>(store.db, caller.request);
  if (kept) return kept.result;
  const repeat = recall(store.db, caller.request) !== undefined;
  await store.ledger.refresh(ids);
  const run = callingRun(store, caller);
  if (caller.once) return work({ run, repeat: false });
  memorize(store.db, caller.request, {});
  const result = await work({ run, repeat });
  keepAnswer(store.db, caller.request, result);
  return result;
}

/** Makes one change under the lock, with `ids` refreshed. See `writeOnce` for what `work` must return. */
export function lockedWrite<T>(
  store: WritableStore,
  caller: Caller,
  ids: readonly string[],
  work: Work<T>,
): Promise<T> {
  const write: Work<T> = (context) =>
    context.run ? asOwnWrite(store, context.run, () => work(context)) : work(context);
  return store.writer.exclusive(() => writeOnce(store, caller, ids, write));
}

/** Like `lockedWrite`, for a claim or a close. An agent's concerns only its run's record, so it waits for no lock. */
export function claimOrCloseWrite<T>(
  store: WritableStore,
  caller: Caller,
  ids: readonly string[],
  work: Work<T>,
): Promise<T> {
  return caller.run === undefined
    ? lockedWrite(store, caller, ids, work)
    : writeOnce(store, caller, [], work);
}

export interface Needs {
  scope?: 'unclosed' | 'all';
  ids?: readonly string[];
  threads?: Threads;
  memories?: boolean;
}

async function catchUp({ ledger }: WritableStore, needs: Needs[]): Promise<undefined[]> {
  const scopes = needs.flatMap(({ scope }) => scope ?? []);
  if (scopes.length > 0) await ledger.sync(scopes.includes('all') ? 'all' : 'unclosed');
  await ledger.refresh(needs.flatMap(({ ids = [] }) => ids));
  for (const { threads } of needs) if (threads) await ledger.loadThreads(threads);
  if (needs.some(({ memories }) => memories)) await ledger.loadMemories();
  return needs.map(() => undefined);
}

const CATCHING_UP = { batch: catchUp, readsOnly: true };

/** Makes the view as current as a read needs it. The embedded ledger is its own view, and takes no lock for this. */
export async function refreshView(store: WritableStore, needs: Needs): Promise<void> {
  if (store.db.isReadOnly) return;
  await (store.ledger.upstream ? store.writer.batched(CATCHING_UP, needs) : catchUp(store, [needs]));
}
