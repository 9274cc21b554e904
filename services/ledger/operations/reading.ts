import type { Bead, BeadState, Comment, Memory } from '../../../shared/domain/bead.ts';
import type { Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { questionsOf } from '../../../shared/reports/inbox.ts';
import type { Question, Status } from '../../../shared/reports/schemas.ts';
import { ledgerStatus, statusOf } from '../../../shared/reports/status.ts';
import { whyOf, type Why } from '../../../shared/reports/why.ts';
import { servedSource } from '../../../shared/store/store.ts';
import { requireStanding, type Filter, type Standing } from '../../../shared/store/view/view.ts';
import { forListing } from '../memory/decay.ts';
import { prime as primeOf, type Primer } from '../memory/prime.ts';
import type { WritableStore } from '../writable-store.ts';
import { refreshView } from './locked-write.ts';
import { refreshForWhy } from './refresh-for-why.ts';

async function refreshForList(store: WritableStore, filter: Filter): Promise<void> {
  const unclosed = (filter.state ?? 'done') !== 'done' || (filter.status ?? 'closed') !== 'closed';
  await refreshView(store, { scope: unclosed ? 'unclosed' : 'all' });
}

const asListed = (standing: Standing): Standing => ({ ...standing, bead: forListing(standing.bead) });

export async function list(store: WritableStore, filter: Filter): Promise<Standing[]> {
  await refreshForList(store, filter);
  return store.view.list(filter).map(asListed);
}

export async function listIds(store: WritableStore, filter: Filter): Promise<string[]> {
  await refreshForList(store, filter);
  return store.view.listIds(filter);
}

export function listPage({ view }: WritableStore, { ids }: { ids: string[] }): Standing[] {
  return ids.flatMap((id) => view.standing(id) ?? []).map(asListed);
}

/** The beads in full, with their comments. */
export async function show(store: WritableStore, { ids }: { ids: string[] }): Promise<Standing[]> {
  await refreshView(store, { ids, threads: ids });
  return ids.map((id) => {
    const standing = requireStanding(store.view, id);
    const bead: Bead = {
      ...standing.bead,
      comments: standing.comments > 0 ? store.view.thread(id) : undefined,
    };
    return { ...standing, bead };
  });
}

/** Whether a running ledger service keeps this view current, so that a look at the fleet need not list a bd ledger. */
function isKeptCurrent(store: WritableStore): boolean {
  const { holder, syncedAt } = ledgerStatus(store);
  const isServed = holder !== undefined && servedSource(store.db).get()?.file === store.source.file;
  return store.ledger.upstream !== undefined && isServed && syncedAt !== undefined;
}

export async function status(
  store: WritableStore,
  { mine }: { mine?: boolean },
  { actor }: Caller,
): Promise<Status> {
  if (!isKeptCurrent(store)) await refreshView(store, { scope: 'all', threads: 'unclosed' });
  return statusOf(store, await store.agentMap(), mine ? actor : undefined);
}

const SHOWN = { claimed: 100, ready: 10, blocked: 10, done: 5 } as const;

export async function overview(
  store: WritableStore,
  input: { mine?: boolean },
  caller: Caller,
): Promise<Output<'overview'>> {
  const assignee = input.mine ? caller.actor : undefined;
  return {
    status: await status(store, input, caller),
    groups: (Object.entries(SHOWN) as [BeadState, number][]).map(([state, limit]) => ({
      state,
      beads: store.view.list({ state, assignee, limit }),
    })),
  };
}

export async function why(store: WritableStore, { id }: { id: string }): Promise<Why> {
  if (!isKeptCurrent(store)) await refreshForWhy(store, id);
  else if (!store.view.bead(id)) await refreshView(store, { ids: [id], threads: [id] });
  return whyOf(store, await store.agentMap(), id);
}

export async function questions(store: WritableStore, _: object): Promise<Question[]> {
  await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
  return questionsOf(store);
}

export async function prime(
  store: WritableStore,
  { size }: { size?: number },
  { actor }: Caller,
): Promise<Primer> {
  await refreshView(store, { scope: 'all', threads: 'all', memories: true });
  return primeOf(store, { actor, size });
}

export async function memories(store: WritableStore, _: object): Promise<Memory[]> {
  await refreshView(store, { memories: true });
  return store.view.memories();
}

/** The comments on the beads that the actor has in progress, the oldest first. */
export async function commentsOnClaims(
  store: WritableStore,
  _: object,
  { actor }: Caller,
): Promise<Comment[]> {
  await refreshView(store, { scope: 'unclosed', threads: 'unclosed' });
  const claimed = store.view.list({ state: 'claimed', assignee: actor });
  const comments = claimed.flatMap(({ bead }) => store.view.thread(bead.id));
  return comments.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}
