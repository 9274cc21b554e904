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
  /** Holds the request's stamp, by which the bead is found again. */
  metadata: Record<string, unknown>;
}

/** Where a bead stands, and with whom. */
export interface Placing {
  status?: string;
  /** An empty string unassigns. */
  assignee?: string;
  /** Removes the fleet's claim stamp. */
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

export interface Closing {
  id: string;
  reason: string;
}

/**
 * A store of beads. It only stores: the rules for what may be claimed, closed or linked are in
 * rules.ts. Callers hold the lock, refresh the beads that they name, and apply those rules first.
 * After a write the view shows what really happened, which a caller reads instead of assuming.
 */
interface Backend {
  readonly dir: string;
  readonly view: View;

  /** Throws if the ledger is unsafe to use, as with a bd that is too old. Called each time the lock is taken. */
  check(): Promise<void>;
  /** Makes the view current: for the beads that are not closed, or for all. */
  sync(scope: 'unclosed' | 'all'): Promise<void>;
  /** Makes the view current for these exact ids and for all that decides whether they are ready. */
  refresh(ids: readonly string[]): Promise<void>;
  /** Makes the view current for a bead's children, which a refresh of the bead does not find. */
  refreshChildren(id: string): Promise<void>;
  /** Makes sure that the view knows which of these beads have only closed children, and so are not work. */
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
  comment(id: string, text: string, actor: string): Promise<void>;
  link(id: string, link: Link, actor: string): Promise<void>;

  /** What new ids start with. */
  prefix(): Promise<string>;
  /** Adds or replaces beads, all or nothing. */
  import(snapshot: Snapshot, actor: string): Promise<void>;
  export(): Promise<Snapshot>;
}

/** The view mirrors it. What else an agent's `bd` asks is passed to its own program. */
export interface MirroredLedger extends Backend {
  readonly upstream: Upstream;
}

/** The view is the ledger itself, so it also does the rest of what an agent's `bd` asks. */
export interface OwnLedger extends Backend {
  readonly upstream?: undefined;
  update(ids: readonly string[], patch: Placing & Patch, actor: string): Promise<void>;
  unlink(id: string, target: string): Promise<void>;
  remember(memory: Memory): Promise<void>;
}

export type Ledger = MirroredLedger | OwnLedger;
