import type { Bead, BeadState, Comment, Memory } from '../../../shared/domain/bead.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { questionsOf, type Question } from '../../../shared/reports/inbox.ts';
import { statusOf, type Status } from '../../../shared/reports/status.ts';
import { whyOf, type Why } from '../../../shared/reports/why.ts';
import { demandStanding, type Filter, type Standing } from '../../../shared/store/view/view.ts';
import { listed } from '../memory/decay.ts';
import { prime as primeOf, type Primer } from '../memory/prime.ts';
import type { Books } from '../writable-store.ts';
import { current } from './locked-write.ts';

export async function list(books: Books, filter: Filter): Promise<Standing[]> {
  const unclosed = (filter.state ?? 'done') !== 'done' || (filter.status ?? 'closed') !== 'closed';
  await current(books, { scope: unclosed ? 'unclosed' : 'all' });
  return books.view.list(filter).map((standing) => ({ ...standing, bead: listed(standing.bead) }));
}

/** The beads in full, with their comments. */
export async function show(books: Books, { ids }: { ids: string[] }): Promise<Standing[]> {
  await current(books, { ids, threads: ids });
  return ids.map((id) => {
    const standing = demandStanding(books.view, id);
    const bead: Bead = {
      ...standing.bead,
      comments: standing.comments > 0 ? books.view.thread(id) : undefined,
    };
    return { ...standing, bead };
  });
}

export async function status(books: Books, { mine }: { mine?: boolean }, { actor }: Caller): Promise<Status> {
  await current(books, { scope: 'all', threads: 'unclosed' });
  return statusOf(books, await books.team(), mine ? actor : undefined);
}

export interface Overview {
  status: Status;
  /** The first beads of each state. */
  groups: { state: BeadState; beads: Standing[] }[];
}

const SHOWN = { claimed: 100, ready: 10, blocked: 10, done: 5 } as const;

export async function overview(books: Books, input: { mine?: boolean }, caller: Caller): Promise<Overview> {
  const assignee = input.mine ? caller.actor : undefined;
  return {
    status: await status(books, input, caller),
    groups: (Object.entries(SHOWN) as [BeadState, number][]).map(([state, limit]) => ({
      state,
      beads: books.view.list({ state, assignee, limit }),
    })),
  };
}

export async function why(books: Books, { id }: { id: string }): Promise<Why> {
  await current(books, { scope: 'unclosed', ids: [id], threads: 'unclosed' });
  return whyOf(books, await books.team(), id);
}

export async function questions(books: Books, _: object): Promise<Question[]> {
  await current(books, { scope: 'unclosed', threads: 'unclosed' });
  return questionsOf(books);
}

export async function prime(books: Books, { size }: { size?: number }, { actor }: Caller): Promise<Primer> {
  await current(books, { scope: 'all', threads: 'all', memories: true });
  return primeOf(books, { actor, size });
}

export async function memories(books: Books, _: object): Promise<Memory[]> {
  await current(books, { memories: true });
  return books.view.memories();
}

/** The comments on the beads that the actor has in progress, the oldest first. */
export async function commentsOnClaims(books: Books, _: object, { actor }: Caller): Promise<Comment[]> {
  await current(books, { scope: 'unclosed', threads: 'unclosed' });
  const claimed = books.view.list({ state: 'claimed', assignee: actor });
  const comments = claimed.flatMap(({ bead }) => books.view.thread(bead.id));
  return comments.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}
