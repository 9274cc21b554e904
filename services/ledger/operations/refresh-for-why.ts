// Reads what `why` needs of a bd ledger that no fleet keeps current. A list of a large ledger takes seconds.
import { stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { chainOfBlockers } from '../../../shared/reports/why.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { WritableStore } from '../writable-store.ts';
import { refreshView } from './locked-write.ts';

/** Each read may find one more link of a chain of blockers. For a long chain that is new, one list is quicker. */
const MAX_READS = 3;

/** Only a list ends a deferral that is due, and finds the children that a `waits-for` edge waits for. */
const needsList = ({ status, dependencies = [] }: Bead): boolean =>
  status === 'deferred' || dependencies.some(({ type }) => type === 'waits-for');

/** The beads that the answer rests on, as far as the view knows. The last is the one that it explains. */
function beadsBehind({ view, runs }: WritableStore, id: string): string[] {
  const chain = [id, ...chainOfBlockers(view, id)];
  const root = chain.at(-1) ?? id;
  const bead = view.bead(root);
  const origin = bead && stampOf(bead, 'origin');
  const maker = origin === undefined ? undefined : runs.get(origin)?.beadId;
  const children = view.children(root).filter((child) => view.standing(child)?.state !== 'done');
  return [...unique([maker ?? id, ...children]), ...chain];
}

/** False if that was not enough. */
async function readAround(store: WritableStore, id: string): Promise<boolean> {
  const { view, ledger } = store;
  const read = new Set<string>();
  for (let reads = 0; ; reads++) {
    const ids = beadsBehind(store, id);
    if (ids.every((each) => read.has(each))) {
      const chain = [id, ...chainOfBlockers(view, id)];
      if ([...chain.flatMap((each) => view.bead(each) ?? []), ...view.ancestors(chain)].some(needsList))
        return false;
      const root = ids.at(-1) ?? id;
      await ledger.refreshChildren(root);
      await ledger.loadThreads([root]);
      return true;
    }
    if (reads === MAX_READS) return false;
    await ledger.refresh(ids);
    for (const each of ids) read.add(each);
  }
}

export async function refreshForWhy(store: WritableStore, id: string): Promise<void> {
  const readsBd = store.ledger.upstream !== undefined && !store.db.isReadOnly;
  if (readsBd && (await store.writer.exclusive(() => readAround(store, id)))) return;
  await refreshView(store, { scope: 'unclosed', ids: [id], threads: 'unclosed' });
}
