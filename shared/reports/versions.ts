// A version stands for the state that a person saw. An action that names one is refused if that state has changed.
import type { Planned } from '../domain/schemas/beads.ts';
import type { Pause } from '../domain/schemas/fleet.ts';
import { openQuestions } from '../domain/thread.ts';
import type { RoleState } from '../store/roles.ts';
import type { Store } from '../store/store.ts';
import { requireStanding, type Standing } from '../store/view/view.ts';
import { sha256 } from '../support/ids.ts';

/** A bead's version has a digest of each, so that an agent's progress does not get in the way of an edit. */
const BEAD_PARTS = ['fields', 'questions', 'work'] as const;
export type BeadPart = (typeof BEAD_PARTS)[number];

const digestOf = (...facts: unknown[]): string => sha256(JSON.stringify(facts)).slice(0, 12);

const DIGESTS: Record<BeadPart, (store: Store, standing: Standing) => string> = {
  fields: (_, { bead }) =>
    digestOf(bead.id, bead.title, bead.description ?? '', bead.labels?.toSorted() ?? [], bead.priority),
  questions: ({ view }, { bead, asking }) => {
    const thread = asking ? view.thread(bead.id) : [];
    // The place in the thread tells a question from an earlier one in the same words.
    return digestOf(bead.id, ...openQuestions(thread).map((asked) => [thread.indexOf(asked), asked.text]));
  },
  work: ({ view, runs, progress }, { bead: { id, status, assignee = '' }, family }) => {
    const [run] = runs.list({ beadId: id, limit: 1 });
    const children = family === 'none' ? 0 : view.countChildren(id);
    return digestOf(id, status, assignee, run?.id, run?.outcome, progress.get(id).retriedAt, children);
  },
};

export function beadVersion(store: Store, id: string): string {
  const standing = requireStanding(store.view, id);
  return BEAD_PARTS.map((part) => DIGESTS[part](store, standing)).join('.');
}

/** The first of `parts` in which two versions of a bead differ. */
export function changedPart(a: string, b: string, parts: readonly BeadPart[]): BeadPart | undefined {
  const [first, second] = [a.split('.'), b.split('.')];
  return BEAD_PARTS.find((part, at) => parts.includes(part) && first[at] !== second[at]);
}

/** It changes with each fresh budget, so one look at a spent budget grants only one. */
export function roleVersion(role: string, pause: Pause | undefined, state: RoleState | undefined): string {
  return digestOf(role, pause?.kind, state?.forgiven);
}

/** The version of several roles together. That of one role is its own. */
export function jointVersion(versions: string[]): string {
  return versions.length === 1 ? versions.join() : digestOf(...versions);
}

/** What applying a plan would do. A new bead's id is left out, since each reading draws another. */
export function planVersion(planned: readonly Planned[]): string {
  return digestOf(planned.map(({ item, id, existing, ticked }) => [item, existing && id, ticked]));
}
