/** An edge from `issue_id` to the bead that it waits for, belongs to or mentions. */
export interface Dependency {
  issue_id: string;
  depends_on_id: string;
  type: string;
  created_at?: string;
  created_by?: string;
  metadata?: unknown;
}

export interface Comment {
  id?: string | number;
  issue_id: string;
  author: string;
  text: string;
  created_at: string;
}

/** A bead under bd's own field names. Fields that Rouse does not know are kept as they came. */
export interface Bead {
  id: string;
  title: string;
  status: string;
  priority: number;
  issue_type: string;
  created_at: string;
  updated_at?: string;
  created_by?: string;
  description?: string;
  assignee?: string;
  started_at?: string;
  closed_at?: string;
  close_reason?: string;
  defer_until?: string;
  labels?: string[];
  dependencies?: Dependency[];
  comments?: Comment[];
  metadata?: Record<string, unknown>;
  [field: string]: unknown;
}

export interface Memory {
  key: string;
  value: string;
}

/** The contents of a Beads JSONL export. */
export interface Snapshot {
  beads: Bead[];
  memories: Memory[];
}

export const BEAD_STATES = ['ready', 'claimed', 'blocked', 'done', 'other'] as const;

/** Where a bead stands. `other` is what bd never offers as work: messages, gates, pinned beads. */
export type BeadState = (typeof BEAD_STATES)[number];

/** Metadata keys that Rouse writes on beads. */
export const STAMP = {
  /** Marks a claim as the fleet's own, whatever the actor's name. */
  claim: 'rouse_claim',
  /** The run whose agent created the bead. */
  origin: 'rouse_run',
  /** The request that created the bead, so that a repeat finds it. */
  request: 'rouse_request',
} as const;

export function stampOf(bead: Bead, stamp: keyof typeof STAMP): string | undefined {
  const value = bead.metadata?.[STAMP[stamp]];
  return typeof value === 'string' ? value : undefined;
}

const BLOCKING = new Set(['blocks', 'conditional-blocks', 'waits-for']);

/** The beads that this one waits for, whether or not they are closed by now. */
export function prerequisitesOf(bead: Bead): string[] {
  return (bead.dependencies ?? []).filter(({ type }) => BLOCKING.has(type)).map((edge) => edge.depends_on_id);
}

export function parentOf(bead: Bead): string | undefined {
  return bead.dependencies?.find(({ type }) => type === 'parent-child')?.depends_on_id;
}

export function byAge(a: Bead, b: Bead): number {
  return Date.parse(a.created_at) - Date.parse(b.created_at);
}

export function claimedSince(bead: Bead): string {
  return bead.started_at ?? bead.updated_at ?? bead.created_at;
}
