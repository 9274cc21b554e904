import { z } from 'zod';
import { BEAD_STATES } from '../bead.ts';
import { MAX_LABEL_BYTES, MAX_TEXT_BYTES, MAX_TITLE_BYTES } from '../limits.ts';
import { count, listOf, name, text, time, upTo } from './common.ts';

/** An edge from `issue_id` to the bead that it waits for, belongs to or mentions. */
const dependency = z.looseObject({
  issue_id: z.string(),
  depends_on_id: z.string(),
  type: z.string(),
  created_at: time.optional(),
  created_by: z.string().optional(),
  metadata: z.unknown().optional(),
});
export type Dependency = z.infer<typeof dependency>;

export const comment = z.looseObject({
  id: z.union([z.string(), z.number()]).optional(),
  issue_id: z.string(),
  author: z.string(),
  text: z.string(),
  created_at: time,
});
export type Comment = z.infer<typeof comment>;

/** A bead under bd's own field names. Fields that Rouse does not know are kept as they came. */
export const bead = z.looseObject({
  id: name,
  title: z.string(),
  status: z.string().describe(`bd's own status`),
  priority: z.number(),
  issue_type: z.string(),
  created_at: time,
  updated_at: time.optional(),
  created_by: z.string().optional(),
  description: z.string().optional(),
  assignee: z.string().optional(),
  started_at: time.optional(),
  closed_at: time.optional(),
  close_reason: z.string().optional(),
  defer_until: time.optional(),
  labels: z.array(z.string()).optional(),
  dependencies: z.array(dependency).optional(),
  comments: z.array(comment).optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
});
export type Bead = z.infer<typeof bead>;

export const memory = z.object({ key: z.string(), value: z.string() });
export type Memory = z.infer<typeof memory>;

/** The contents of a Beads JSONL export. */
export const snapshot = z.strictObject({ beads: z.array(bead), memories: z.array(memory) });
export type Snapshot = z.infer<typeof snapshot>;

export const beadState = z.enum(BEAD_STATES).describe('Where it stands, given its blockers');
const bit = z.literal([0, 1]);

/** A bead with what follows from its neighbours and its comments. */
export const standing = z.object({
  bead,
  state: beadState,
  /** Its own blockers, or a date, hold it back. */
  held: bit,
  /** Whether it has children, and whether any is still open. */
  family: z.enum(['none', 'open', 'closed']),
  /** It has an open question. */
  asking: bit,
  comments: count,
  changedAt: z.number(),
});
export type Standing = z.infer<typeof standing>;

export const priority = z.int().min(0).max(4);
export const title = text(MAX_TITLE_BYTES);
export const label = text(MAX_LABEL_BYTES);

export const beadFilter = z
  .strictObject({
    state: beadState,
    status: name,
    statusNot: name,
    label: name,
    /** It has all of these. */
    labels: listOf(name, 100),
    type: name,
    priority,
    assignee: name,
    search: z
      .string()
      .max(200)
      .describe('Words in the id or the title, in any order, letter case and accents'),
    parent: name,
    /** Only beads without children that are unassigned, or assigned to this actor. */
    takeableBy: name,
    limit: count,
    offset: count,
  })
  .partial();
export type Filter = z.infer<typeof beadFilter>;

export const newBead = z.strictObject({
  title,
  description: upTo(MAX_TEXT_BYTES).optional(),
  labels: listOf(label, 100).optional(),
  priority: priority.optional().describe('0 is the highest; 2 unless given'),
  type: name.optional(),
  assignee: name.optional(),
  dependsOn: listOf(name.min(1), 500).optional(),
  parent: name.optional(),
  /** Edges of other types. */
  links: listOf(z.strictObject({ target: name, type: name }), 500).optional(),
});
export type NewBead = z.infer<typeof newBead>;

/** An imported dependency whose target is `missing` from the ledger, or that the ledger has `refused`. */
export const looseEdge = z.object({
  id: z.string(),
  type: z.string(),
  target: z.string(),
  cause: z.enum(['missing', 'refused']),
});
export type LooseEdge = z.infer<typeof looseEdge>;

/** One checklist item of a Markdown plan. */
export const planItem = z.strictObject({
  /** The same on every reading, for as long as the item keeps its title and its headings. */
  key: z.string(),
  line: count,
  title: z.string(),
  description: z.string(),
  labels: z.array(z.string()),
  priority: priority.optional(),
  done: z.boolean(),
  /** Keys of other items. */
  dependsOn: z.array(z.string()),
  /** Names that are no part of the plan, and so must be the ids of beads. */
  dependsOnBeads: z.array(z.string()),
  /** Messages for the user about the whole plan, each naming a line, such as a dependency that was not understood. */
  notes: z.array(z.string()).optional(),
});
export type PlanItem = z.infer<typeof planItem>;

/** A plan's item with its bead. */
export const planned = z.object({
  item: planItem,
  id: z.string(),
  /** An earlier run of the plan made the bead. */
  existing: z.boolean(),
  dependsOn: z.array(z.string()),
  /** Its bead closes because the item has been ticked since. */
  ticked: z.boolean(),
  /** What the item states and its unclosed bead does not have. The ledger's values stand. */
  differs: z.array(z.string()),
});
export type Planned = z.infer<typeof planned>;
