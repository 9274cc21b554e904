// Whole ledgers, in and out.
import type { Bead, Snapshot } from '../../../shared/domain/bead.ts';
import type { LooseEdge } from '../../../shared/domain/schemas/beads.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { WritableStore } from '../writable-store.ts';
import { lockedWrite } from './locked-write.ts';
import { unite, withoutStale } from './unite.ts';

export function exportAll(store: WritableStore, _: object): Promise<Snapshot> {
  return store.writer.exclusive(() => store.ledger.export());
}

/** The dependencies of an import that hold nothing back. bd drops some kinds without a word. */
function looseEdges({ view }: WritableStore, beads: Bead[]): LooseEdge[] {
  return beads.flatMap(({ id, status, dependencies = [] }) => {
    const stored = new Set(view.bead(id)?.dependencies?.map((edge) => `${edge.type} ${edge.depends_on_id}`));
    return dependencies.flatMap(({ type, depends_on_id: target }): LooseEdge[] => {
      if (view.bead(target))
        return stored.has(`${type} ${target}`) ? [] : [{ id, type, target, cause: 'refused' }];
      return status === 'closed' ? [] : [{ id, type, target, cause: 'missing' }];
    });
  });
}

/** A bead that has changed here since the export is kept as it is, unless `replace` is set. */
export function importAll(
  store: WritableStore,
  { beads: given, memories, replace }: Snapshot & { replace?: boolean },
  caller: Caller,
): Promise<{ beads: number; memories: number; kept: number; loose: LooseEdge[] }> {
  const { ledger, view } = store;
  const ids = given.map(({ id }) => id);
  const here = (id: string): Bead | undefined => {
    const bead = view.bead(id);
    return bead && { ...bead, comments: view.thread(id) };
  };
  return lockedWrite(store, caller, ids, async () => {
    await ledger.loadThreads(ids);
    const beads = replace ? given : withoutStale(given, here);
    if (beads.length + memories.length > 0) await ledger.import({ beads, memories }, caller.actor);
    return {
      beads: beads.length,
      memories: memories.length,
      kept: given.length - beads.length,
      loose: looseEdges(store, beads),
    };
  });
}

/** Unites another copy of the ledger with this one. Returns the ids that it added and changed. */
export function merge(
  store: WritableStore,
  theirs: Snapshot,
  caller: Caller,
): Promise<{ added: string[]; changed: string[]; loose: LooseEdge[] }> {
  return lockedWrite(store, caller, [], async () => {
    const { added, changed, memories } = unite(await store.ledger.export(), theirs);
    const beads = [...added, ...changed];
    if (beads.length + memories.length > 0) await store.ledger.import({ beads, memories }, caller.actor);
    return {
      added: added.map(({ id }) => id),
      changed: changed.map(({ id }) => id),
      loose: looseEdges(store, beads),
    };
  });
}
