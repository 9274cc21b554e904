import type { Bead, Memory, Snapshot } from './bead.ts';
import type { Threads, View } from './view/view.ts';

export const LEDGER_KINDS = ['bd', 'embedded'] as const;

/** A ledger, and the file in the state directory that holds its view. */
export interface Source {
  kind: (typeof LEDGER_KINDS)[number];
  dir: string;
  file: string;
}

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
  /** Holds the request's stamp, by which the bead is found again. */
  metadata: Record<string, unknown>;
}

export interface Patch {
  status?: string;
  /** An empty string unassigns. */
  assignee?: string;
  title?: string;
  description?: string;
  notes?: string;
  design?: string;
  acceptance_criteria?: string;
  priority?: number;
  addLabels?: string[];
  removeLabels?: string[];
  /** Removes the fleet's claim stamp. */
  unstamp?: boolean;
}

export interface Closing {
  id: string;
  reason: string;
}

/**
 * A store of beads. It only stores: the rules for what may be claimed, closed or linked are in
 * rules.ts. Callers hold the lock, refresh the beads that they name, and apply those rules first.
 * After a write the view shows what really happened, which a caller reads instead of assuming.
 */
export interface Ledger {
  readonly kind: Source['kind'];
  readonly dir: string;
  readonly view: View;

  /** Throws if the ledger is unsafe to use, as with a bd that is too old. Called before every turn. */
  check(): Promise<void>;
  /** Makes the view current: for the beads that are not closed, or for all. */
  sync(scope: 'unclosed' | 'all'): Promise<void>;
  /** Makes the view current for these exact ids and for all that decides whether they are ready. */
  refresh(ids: readonly string[]): Promise<void>;
  /** Makes the view current for a bead's children, which a refresh of the bead does not find. */
  refreshChildren(id: string): Promise<void>;
  /** Makes the view current for the beads that carry this stamp. */
  refreshStamped(stamp: 'origin' | 'request', value: string): Promise<void>;
  /** Makes the view's comments as current as its beads. */
  loadThreads(which: Threads): Promise<void>;
  loadMemories(maxAgeMs?: number): Promise<void>;

  /** The bead is never ready before its links are in place. A repeat of a draft adds no second bead. */
  create(draft: Draft, actor: string): Promise<Bead>;
  claim(ids: readonly string[], actor: string, stamp?: string): Promise<void>;
  close(closings: readonly Closing[], actor: string): Promise<void>;
  update(ids: readonly string[], patch: Patch, actor: string): Promise<void>;
  comment(id: string, text: string, actor: string): Promise<void>;
  link(id: string, link: Link, actor: string): Promise<void>;
  unlink(id: string, target: string, actor: string): Promise<void>;
  remember(memory: Memory, actor: string): Promise<void>;

  /** What new ids start with. */
  prefix(): Promise<string>;
  /** Adds or replaces beads, all or nothing. */
  import(snapshot: Snapshot, actor: string): Promise<void>;
  export(): Promise<Snapshot>;
}
