// Changes to beads, under the same rules on both ledgers.
import { stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { MAX_REASON_BYTES } from '../../../shared/domain/limits.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import { demandBead, demandStanding } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { Link } from '../backends/ledger.ts';
import type { Books } from '../writable-store.ts';
import { admitBead, demandOwnBead } from './agent-rules.ts';
import { write } from './locked-write.ts';
import { checkDraftLinks, checkFields, checkLink, checkText, claimObstacle, closeObstacle } from './rules.ts';

export interface NewBead {
  title: string;
  description?: string;
  labels?: string[];
  priority?: number;
  type?: string;
  assignee?: string;
  dependsOn?: string[];
  parent?: string;
  /** Edges of other types. */
  links?: Link[];
}

export function add(books: Books, input: NewBead, caller: Caller): Promise<Bead> {
  const { description, priority = 2, type = 'task', assignee, parent } = input;
  const title = input.title.trim();
  const labels = unique(input.labels?.map((label) => label.trim()) ?? []);
  checkFields({ title, description, priority, labels });
  const links: Link[] = [
    ...unique(input.dependsOn ?? []).map((target) => ({ target, type: 'blocks' })),
    ...(parent ? [{ target: parent, type: 'parent-child' }] : []),
    ...(input.links ?? []),
  ];
  checkDraftLinks(links);
  return write(
    books,
    caller,
    links.map(({ target }) => target),
    async (context) => {
      const { earlier, stamps: metadata } = await admitBead(books, caller, context, title);
      // One that this very request began may still lack its links, which `create` adds.
      if (earlier && stampOf(earlier, 'request') !== caller.request) return earlier;
      for (const link of links) checkLink(books.view, { issue_type: type }, link);
      return books.ledger.create(
        { title, description, labels, priority, type, assignee, links, metadata },
        caller.actor,
      );
    },
  );
}

async function take(books: Books, id: string, actor: string): Promise<Bead> {
  const refusal = (): string | undefined => claimObstacle(books.view, demandStanding(books.view, id), actor);
  const obstacle = refusal();
  if (obstacle) throw new RouseError('conflict', `${obstacle}.`);
  await books.ledger.claim([id], actor);
  const bead = demandBead(books.view, id);
  if (bead.status !== 'in_progress' || bead.assignee !== actor)
    throw new RouseError('conflict', `${refusal() ?? `${id} was taken`}.`);
  return bead;
}

export function claim(books: Books, { id }: { id: string }, caller: Caller): Promise<Bead> {
  return write(books, caller, caller.run ? [] : [id], async ({ run, repeat }) => {
    if (run) demandOwnBead(run, id, 'claim');
    const bead = demandBead(books.view, id);
    const landed = repeat && bead.status === 'in_progress' && bead.assignee === caller.actor;
    return run || landed ? bead : take(books, id, caller.actor);
  });
}

/** Null when nothing is ready. An agent gets its own bead. */
export function claimNext(books: Books, { label }: { label?: string }, caller: Caller): Promise<Bead | null> {
  return write(books, caller, [], async ({ run }) => {
    if (run) return run.closeReason === undefined ? demandBead(books.view, run.beadId) : null;
    await books.ledger.sync('unclosed');
    const [best] = books.view.list({ state: 'ready', label, takeableBy: caller.actor, limit: 1 });
    return best ? take(books, best.bead.id, caller.actor) : null;
  });
}

/** For an agent this is a request, which takes effect when its run ends. Closing twice keeps the first reason. */
export function close(
  books: Books,
  { id, reason = 'Done' }: { id: string; reason?: string },
  caller: Caller,
): Promise<{ bead: Bead; effect: 'closed' | 'requested' | 'none' }> {
  checkText('close reason', reason, MAX_REASON_BYTES);
  return write(books, caller, caller.run ? [] : [id], async ({ run }) => {
    if (run) {
      demandOwnBead(run, id, 'close');
      books.runs.amend(run.id, { closeReason: reason });
      return { bead: demandBead(books.view, id), effect: 'requested' };
    }
    await books.ledger.refreshChildren(id);
    const standing = demandStanding(books.view, id);
    if (standing.state === 'done') return { bead: standing.bead, effect: 'none' };
    const obstacle = closeObstacle(books.view, standing, caller.actor);
    if (obstacle) throw new RouseError('conflict', `${obstacle}.`);
    await books.ledger.close([{ id, reason }], caller.actor);
    return { bead: demandBead(books.view, id), effect: 'closed' };
  });
}
