import type { Bead } from './schemas/beads.ts';

export type { Bead, Comment, Dependency, Memory, Snapshot } from './schemas/beads.ts';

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
