import { isOurs } from '../../../shared/domain/claim.ts';
import { hasBead, type BeadRun } from '../../../shared/domain/run.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { Threads } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { memorize, recall } from '../request-log.ts';
import type { Books } from '../writable-store.ts';

export interface WriteContext {
  /** The calling agent's run, which is live and still holds its bead. */
  run?: BeadRun;
  /** An earlier try of this request may have done part of the work. */
  repeat: boolean;
}

function callingRun({ runs, view }: Books, caller: Caller): BeadRun | undefined {
  if (caller.run === undefined) return undefined;
  const run = runs.demandLive(caller.run);
  if (hasBead(run) && run.cancelledBy === undefined && isOurs(view.bead(run.beadId), run.claim)) return run;
  throw new RouseError(
    'superseded',
    `Run ${run.id} no longer holds its bead, so it can change nothing more.`,
  );
}

/** Makes one change under the lock, with `ids` refreshed. A repeat of a finished request gets the first answer. */
export function write<T>(
  books: Books,
  caller: Caller,
  ids: readonly string[],
  work: (context: WriteContext) => Promise<T>,
): Promise<T> {
  return books.writer.alone(async () => {
    const earlier = recall<{ answer?: { result: T } }>(books.db, caller.request);
    if (earlier?.answer) return earlier.answer.result;
    await books.ledger.refresh(ids);
    const run = callingRun(books, caller);
    if (caller.once) return work({ run, repeat: false });
    memorize(books.db, caller.request, {});
    const result = await work({ run, repeat: earlier !== undefined });
    memorize(books.db, caller.request, { answer: { result } });
    return result;
  });
}

export interface Needs {
  scope?: 'unclosed' | 'all';
  ids?: readonly string[];
  threads?: Threads;
  memories?: boolean;
}

async function catchUp({ ledger }: Books, needs: Needs[]): Promise<undefined[]> {
  const scopes = needs.flatMap(({ scope }) => scope ?? []);
  if (scopes.length > 0) await ledger.sync(scopes.includes('all') ? 'all' : 'unclosed');
  await ledger.refresh(needs.flatMap(({ ids = [] }) => ids));
  for (const { threads } of needs) if (threads) await ledger.loadThreads(threads);
  if (needs.some(({ memories }) => memories)) await ledger.loadMemories();
  return needs.map(() => undefined);
}

const CATCHING_UP = { batch: catchUp };

/** Makes the view as current as a read needs it. The embedded ledger is its own view, and takes no lock for this. */
export async function current(books: Books, needs: Needs): Promise<void> {
  await (books.ledger.upstream ? books.writer.together(CATCHING_UP, needs) : catchUp(books, [needs]));
}
