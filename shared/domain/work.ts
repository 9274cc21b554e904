// A ledger holds more than work: bd and Gas Town keep their records, events and mail in it too.
import type { Bead } from './bead.ts';

/** The types that are not work, each with its name in a message. */
const RECORD_TYPES = new Map([
  ['agent', "an agent's identity"],
  ['convoy', 'a convoy'],
  ['decision', 'a decision'],
  ['event', 'an event'],
  ['gate', 'a gate'],
  ['merge-request', 'a merge request'],
  ['message', 'mail'],
  ['milestone', 'a milestone'],
  ['molecule', 'a molecule'],
  ['queue', 'a mail queue'],
  ['rig', "a rig's identity"],
  ['role', "a role's definition"],
  ['slot', 'a merge slot'],
]);

/** Gas Town often writes a bead as a `task`, with its real type in a label. `gt:task` and `gt:bug` are work. */
const RECORD_LABELS = new Map([
  ...[...RECORD_TYPES].map(([type, name]) => [`gt:${type}`, name] as const),
  ['gt:channel', 'a mail channel'],
  ['gt:escalation', 'an escalation'],
  ['gt:group', 'a mail group'],
  ['gt:merge-slot', 'a merge slot'],
  ['gt:sling-context', "a scheduler's record"],
  ['gt:standing-orders', 'standing orders'],
  ['gt:wisp', 'a wisp'],
  ['type:plugin-run', "a plugin's receipt"],
]);

/** The fields that bd sets only on what is not work. */
const RECORD_FIELDS = new Map([
  ['pinned', 'pinned'],
  ['sender', 'mail'],
  ['event_kind', 'an event'],
  ['await_type', 'a gate'],
  ['wisp_type', 'a wisp'],
  ['ephemeral', 'a wisp'],
]);

/** A pattern for `bd mol pour` to copy. The steps under one that was labelled by hand have no mark of their own. */
export function isTemplate(bead: Bead): boolean {
  return (
    Boolean(bead.is_template) || (bead.issue_type === 'epic' && Boolean(bead.labels?.includes('template')))
  );
}

/** What the bead is and how that shows, such as "mail (label gt:message)". Undefined for work. */
function recordKind(bead: Bead): string | undefined {
  const byType = RECORD_TYPES.get(bead.issue_type);
  if (byType) return `${byType} (type ${bead.issue_type})`;
  for (const label of bead.labels ?? []) {
    const byLabel = RECORD_LABELS.get(label);
    if (byLabel) return `${byLabel} (label ${label})`;
  }
  for (const [field, name] of RECORD_FIELDS) if (bead[field]) return `${name} (field ${field})`;
  if (isTemplate(bead)) return `a template (${bead.is_template ? 'field is_template' : 'label template'})`;
  return bead.status === 'pinned' ? 'pinned' : undefined;
}

/**
 * Only work wakes an agent, and only work counts as a child of its parent. The view stores the answer: after a change
 * here, add a step to its schema, which has every bead judged again.
 */
export function isWork(bead: Bead): boolean {
  return recordKind(bead) === undefined;
}

/** Why a bead in the state `other` is never started. */
export function whyNotWork(bead: Bead): string {
  const kind = recordKind(bead);
  return kind
    ? `${bead.id} is not work: it is ${kind}`
    : `${bead.id} has the status ${bead.status}, and only an open bead is started`;
}
