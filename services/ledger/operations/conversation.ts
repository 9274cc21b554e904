import type { Comment } from '../../../shared/domain/bead.ts';
import { MAX_NOTE_BYTES } from '../../../shared/domain/limits.ts';
import { hasBead, isLive } from '../../../shared/domain/run.ts';
import { spendOf, sumOf } from '../../../shared/domain/spend.ts';
import { tagged } from '../../../shared/domain/thread.ts';
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { transcriptOf } from '../../../shared/reports/output.ts';
import { requireStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { commentOnce } from '../request-log.ts';
import { sharedBudgets } from '../scheduling/bead-limits.ts';
import { unseenNews } from '../scheduling/news.ts';
import type { WritableStore } from '../writable-store.ts';
import { requireAsSeen } from './expected.ts';
import { lockedWrite, refreshView } from './locked-write.ts';
import { checkText } from './rules.ts';

export function transcript(
  store: WritableStore,
  { runId, ...page }: Input<'transcript'>,
): Output<'transcript'> {
  return transcriptOf(store, runId, page);
}

export function spendOn({ runs }: WritableStore, { ids }: Input<'spendOn'>): Output<'spendOn'> {
  return ids.map((id) => sumOf(runs.usageOn(id).map(spendOf)));
}

export function tell(store: WritableStore, input: Input<'tell'>, caller: Caller): Promise<Output<'tell'>> {
  const { id, text } = input;
  const { view, runs } = store;
  checkText('note', text, MAX_NOTE_BYTES);
  return lockedWrite(store, caller, [id], async () => {
    const { state, family } = requireStanding(view, id);
    if (state === 'done')
      throw new RouseError('conflict', `${id} is closed, so no agent will see this. Reopen it first.`);
    if (family === 'open' && !runs.openOn(id))
      throw new RouseError(
        'conflict',
        `${id} has been split, so no agent will see this. Tell one of its children.`,
      );
    await requireAsSeen(store, 'comment', input);
    await commentOnce(store, caller.request, { id, text: tagged('TELL', text), actor: caller.actor });
    const run = runs.openOn(id);
    return { comment: view.thread(id).at(-1) as Comment, runId: isLive(run) ? run.id : undefined };
  });
}

export async function pollRun(
  store: WritableStore,
  { runId, after }: Input<'pollRun'>,
): Promise<Output<'pollRun'>> {
  const threads = store.view.staleThreads(store.runs.openBeads([runId]));
  if (threads.length > 0) await refreshView(store, { threads });
  const agentMap = await store.agentMap();
  const run = store.runs.requireLive(runId);
  return {
    news: unseenNews(store, run, after),
    budgets: hasBead(run) ? sharedBudgets(store, agentMap, run) : [],
  };
}

export function markSeen({ db, runs }: WritableStore, { runId, seen }: Input<'markSeen'>): void {
  db.transaction(() => {
    const before = runs.requireLive(runId).seen;
    const comments = Math.max(seen.comments, before?.comments ?? 0);
    const after = { comments, texts: { ...before?.texts, ...seen.texts } };
    // A repeat must not withdraw a request to close that was made since.
    if (JSON.stringify(after) !== JSON.stringify(before))
      runs.amend(runId, { seen: after, closeReason: undefined });
  });
}

export function markCapped({ runs }: WritableStore, { runId, reason }: Input<'markCapped'>): void {
  runs.amend(runId, { capped: reason });
}
