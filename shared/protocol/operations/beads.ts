// Reading and changing the ledger.
import { z } from 'zod';
import { MAX_REASON_BYTES, MAX_TEXT_BYTES } from '../../domain/limits.ts';
import {
  bead,
  beadFilter,
  beadState,
  comment,
  label,
  memory,
  newBead,
  looseEdge,
  planItem,
  planned,
  snapshot,
  standing,
  title,
} from '../../domain/schemas/beads.ts';
import { count, listOf, name, text } from '../../domain/schemas/common.ts';
import { question, status, why } from '../../reports/schemas.ts';
import { ANYONE, asSeen, byId, expected, nothing, PEOPLE, tool, type Operation } from '../operation.ts';

const read = { callers: ANYONE, safeToRepeat: true };
const write = { callers: ANYONE, safeToRepeat: false };
const bulkWrite = { callers: PEOPLE, safeToRepeat: false };

const ids = z.strictObject({ ids: listOf(name, 10_000) });
const whose = z.strictObject({ mine: z.boolean().optional() });

export const BEAD_OPERATIONS = {
  list: {
    ...read,
    tool: tool('reads', 'Lists beads, or finds them by state, label or text.'),
    input: beadFilter,
    output: z.array(standing),
  },
  /** For a list of any length: its ids at one moment, and then its beads a page at a time. */
  listIds: { ...read, input: beadFilter, output: z.array(name) },
  listPage: { ...read, input: ids, output: z.array(standing) },
  show: {
    ...read,
    tool: tool('reads', 'Gives beads in full, with their comments and, once closed, their result.'),
    input: ids,
    output: z.array(standing),
  },
  status: {
    ...read,
    tool: tool(
      'reads',
      `Counts the beads, and gives each role's labels, workers, budget and spend, and each merge branch.`,
    ),
    input: whose,
    output: status,
  },
  /** The status, with the first beads of each state. */
  overview: {
    ...read,
    input: whose,
    output: z.object({ status, groups: z.array(z.object({ state: beadState, beads: z.array(standing) })) }),
  },
  why: {
    ...read,
    tool: tool('reads', 'Says why a bead is not running, and what to do next.'),
    input: byId,
    output: why,
  },
  questions: { ...read, input: nothing, output: z.array(question) },
  prime: {
    ...read,
    input: z.strictObject({ size: count.optional() }),
    output: z.object({ text: z.string(), omitted: count }),
  },
  memories: { ...read, input: nothing, output: z.array(memory) },
  commentsOnClaims: { ...read, input: nothing, output: z.array(comment) },

  add: {
    ...write,
    tool: tool(
      'spends',
      'Adds a bead. Give it the label of a role, and a description that is complete: its agent sees nothing else.',
    ),
    input: newBead,
    output: bead,
  },
  claim: { ...write, input: byId, output: bead },
  claimNext: { ...write, input: z.strictObject({ label: name.optional() }), output: bead.nullable() },
  close: {
    ...write,
    tool: tool('spends', 'Closes a bead as done, which frees those that wait for it.'),
    input: byId.extend({ reason: text(MAX_REASON_BYTES).optional() }),
    output: z.object({ bead, effect: z.enum(['closed', 'requested', 'none']) }),
  },
  comment: {
    ...write,
    tool: tool(
      'spends',
      `Comments on a bead. With the kind ANSWER it answers the bead's questions and wakes its agent; with QUESTION it asks one.`,
    ),
    input: asSeen.extend({
      text: text(MAX_TEXT_BYTES),
      kind: z.enum(['QUESTION', 'ANSWER', 'NOTE', 'TELL']).optional(),
    }),
    output: comment,
  },
  note: {
    ...write,
    input: z.strictObject({ id: name.optional(), text: text(MAX_TEXT_BYTES) }),
    output: comment,
  },
  delegate: { ...write, input: byId.extend({ label, title }), output: bead },
  /** A command line of bd's. Each write within it is made once, so a repeat only reads again. */
  bd: {
    callers: ANYONE,
    safeToRepeat: true,
    input: z.strictObject({
      args: listOf(z.string(), 10_000),
      /** The path and the text of each file that an earlier answer asked for. */
      files: listOf(z.tuple([z.string(), z.string()]), 10).optional(),
    }),
    output: z.union([
      z.object({ status: z.int(), stdout: z.string(), stderr: z.string() }),
      // The caller's files may be on another host, so the answer can be a request for them.
      z.object({ needs: z.array(z.string()) }),
    ]),
  },

  /** Gives the ids that are unknown. */
  simulate: { ...bulkWrite, input: ids, output: z.array(z.string()) },
  plan: {
    ...bulkWrite,
    tool: tool(
      'spends',
      'Turns a Markdown checklist into beads. Write each item as "- [ ] Title (labels: dev; id: a; after: b)", with its description indented below it.',
    ),
    input: z.strictObject({
      /** Tells this plan from others, and is the same on every run. */
      name: z.string(),
      items: z.array(planItem),
      dryRun: z.boolean().optional(),
      expected,
    }),
    output: z.array(planned),
  },
  importAll: {
    ...bulkWrite,
    input: snapshot.extend({ replace: z.boolean().optional() }),
    output: z.object({ beads: count, memories: count, kept: count, loose: z.array(looseEdge) }),
  },
  merge: {
    ...bulkWrite,
    input: snapshot,
    output: z.object({ added: z.array(z.string()), changed: z.array(z.string()), loose: z.array(looseEdge) }),
  },
  exportAll: { callers: PEOPLE, safeToRepeat: true, input: nothing, output: snapshot },
} satisfies Record<string, Operation>;
