import type { Bead, Memory, Snapshot } from '../../../shared/domain/bead.ts';
import type { Threads, View } from '../../../shared/store/view/view.ts';
import type { Upstream } from './upstream.ts';

export interface Link {
  target: string;
  type: string;
}

export interface Draft {
  title: string;
  description?: string;
  labels: string[];
  priority: number;
  type: string;
  assignee?: string;
  links: Link[];
  /** Includes the id of the request that makes the bead, so that a repeat of the request finds the same bead. */
  metadata: Record<string, unknown>;
}

/** A change of a bead's status, assignee or claim. */
export interface Placing {
  status?: string;
  /** An empty string unassigns. */
  assignee?: string;
  /** Removes the metadata key that marks the claim as Rouse's own. */
  unstamp?: boolean;
}

export interface Patch extends Omit<Placing, 'unstamp'> {
  title?: string;
  description?: string;
  notes?: string;
  design?: string;
  acceptance_criteria?: string;
  priority?: number;
  addLabels?: string[];
  removeLabels?: string[];
}

/** What a person may correct, on either ledger. An empty description removes it. */
export type Correction = Pick<Patch, 'title' | 'description' | 'priority' | 'addLabels' | 'removeLabels'>;

export interface Closing {
  id: string;
  reason: string;
  /** A person's own words. Where the ledger wants a longer reason, they are told, instead of Rouse adding to it. */
  verbatim?: boolean;
}

/**
 * A store of beads. The rules for what may be claimed, closed or linked are not here, but in
 * operations/rules.ts. Callers hold the lock, refresh the beads that they name, and apply those rules first.
 * `view` is the SQLite table of beads from which everything reads. After a write it shows what really happened,
 * so a caller reads it instead of assuming.
 */
interface Backend {
  readonly dir: string;
  readonly view: View;

  /** Called each time the lock is taken. Throws if the ledger is unsafe to use, and mends a write that was cut short. */
  check(): Promise<void>;
  /** Makes the view current: for the beads that are not closed, or for all. */
  sync(scope: 'unclosed' | 'all'): Promise<void>;
  /** Makes the view current for these exact ids and for all that decides whether they are ready. */
  refresh(ids: readonly string[]): Promise<void>;
  /** Makes the view current for a bead's children, which a refresh of the bead does not find. */
  refreshChildren(id: string): Promise<void>;
  /** Makes sure that the view knows which of these beads have only closed children, and so must not start. */
  refreshClosedChildren(ids: readonly string[]): Promise<void>;
  /** Makes the view current for the bead that this request made, if it made one. */
  refreshMadeBy(request: string): Promise<void>;
  /** Makes the view's comments as current as its beads. */
  loadThreads(which: Threads): Promise<void>;
  loadMemories(maxAgeMs?: number): Promise<void>;

  /** The bead is never ready before its links are in place. A repeat of a draft adds no second bead. */
  create(draft: Draft, actor: string): Promise<Bead>;
  claim(ids: readonly string[], actor: string, stamp?: string): Promise<void>;
  close(closings: readonly Closing[], actor: string): Promise<void>;
  update(ids: readonly string[], placing: Placing, actor: string): Promise<void>;
  edit(id: string, correction: Correction, actor: string): Promise<void>;
  /**
   * With `unread`, the comment is added to the view's thread as it stands. Until the bead is next refreshed, that
   * thread may then lack a comment that someone else made just before.
   */
  comment(id: string, text: string, actor: string, options?: { unread?: boolean }): Promise<void>;
  link(id: string, link: Link, actor: string): Promise<void>;

  /** What new ids start with. */
  prefix(): Promise<string>;
  /** Adds or replaces beads. A later bd that fails may leave part of a large import, which a repeat completes. */
  import(snapshot: Snapshot, actor: string): Promise<void>;
  export(): Promise<Snapshot>;
}

/** A ledger of which the view is only a copy. Other commands of an agent's `bd` are passed to the real bd. */
export interface MirroredLedger extends Backend {
  readonly upstream: Upstream;
}

/** A ledger that is stored in the view itself. With no real bd behind it, it must do all of an agent's writes. */
export interface OwnLedger extends Backend {
  readonly upstream?: undefined;
  update(ids: readonly string[], patch: Placing & Patch, actor: string): Promise<void>;
  unlink(id: string, target: string): Promise<void>;
  remember(memory: Memory): Promise<void>;
}

export type Ledger = MirroredLedger | OwnLedger;
