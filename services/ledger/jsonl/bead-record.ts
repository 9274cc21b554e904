import type { Bead } from '../../../shared/domain/bead.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { isObject, type JsonObject } from '../../../shared/support/json-object.ts';
import { shown } from '../../../shared/support/line-error.ts';
import { titleFault } from './title.ts';

interface Kind {
  expected: string;
  fits: (value: unknown) => boolean;
}

const isText = (value: unknown): value is string => typeof value === 'string';
const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;

const TEXT: Kind = { expected: 'text', fits: isText };
const ID: Kind = {
  expected: 'text with no spaces, commas or leading dash',
  fits: (value) => isText(value) && /^(?!-)[^\s,\p{Cc}]+$/u.test(value),
};
const TIME: Kind = {
  expected: 'a time such as 2026-01-31T09:00:00Z',
  fits: (value) => isText(value) && RFC_3339.test(value) && !Number.isNaN(Date.parse(value)),
};
const OBJECTS: Kind = {
  expected: 'a list of objects',
  fits: (value) => Array.isArray(value) && value.every(isObject),
};

const fields = (kinds: Record<string, Kind>): Map<string, Kind> => new Map(Object.entries(kinds));

const BEAD = fields({
  id: ID,
  title: TEXT,
  status: TEXT,
  priority: {
    expected: 'a whole number from 0 to 4',
    fits: (value) => typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= 4,
  },
  issue_type: TEXT,
  created_at: TIME,
  updated_at: TIME,
  created_by: TEXT,
  description: TEXT,
  assignee: TEXT,
  started_at: TIME,
  closed_at: TIME,
  close_reason: TEXT,
  defer_until: TIME,
  labels: { expected: 'a list of texts', fits: (value) => Array.isArray(value) && value.every(isText) },
  dependencies: OBJECTS,
  comments: OBJECTS,
  metadata: { expected: 'an object', fits: isObject },
});

// An edge may point outside the ledger, so its target need not look like an id.
const DEPENDENCY = fields({
  issue_id: TEXT,
  depends_on_id: TEXT,
  type: TEXT,
  created_at: TIME,
  created_by: TEXT,
});

const COMMENT = fields({
  id: { expected: 'text or a number', fits: (value) => isText(value) || typeof value === 'number' },
  issue_id: TEXT,
  author: TEXT,
  text: TEXT,
  created_at: TIME,
});

function checkFields(record: JsonObject, kinds: Map<string, Kind>, required: string[], path = ''): void {
  for (const written of Object.keys(record)) {
    // bd reads field names in any letter case.
    const name = kinds.has(written) ? written : written.toLowerCase();
    const kind = kinds.get(name);
    if (!kind) continue;
    const value = record[written];
    if (name !== written && name in record) throw new RouseError('invalid', `${path}${name} is given twice`);
    if (name !== written || value === null) delete record[written];
    if (value === null) continue;
    if (!kind.fits(value)) {
      throw new RouseError('invalid', `${path}${name} must be ${kind.expected}, but is ${shown(value)}`);
    }
    record[name] = value;
  }
  const missing = required.find((name) => record[name] === undefined);
  if (missing) throw new RouseError('invalid', `${path}${missing} is missing`);
}

function adopt(part: { issue_id: string }, bead: Bead, path: string): void {
  part.issue_id ||= bead.id;
  if (part.issue_id === bead.id) return;
  throw new RouseError('invalid', `${path}issue_id is ${shown(part.issue_id)}, but the bead is ${bead.id}`);
}

/** Checks and completes the record in place: copying each through a schema would slow large imports. */
export function toBead(record: JsonObject, now: string): Bead {
  checkFields(record, BEAD, ['id', 'title']);
  const bead = record as Bead;
  const fault = titleFault(bead.title);
  if (fault) throw new RouseError('invalid', fault);
  bead.status ||= 'open';
  bead.priority ??= 2;
  bead.issue_type ||= 'task';
  bead.created_at ??= now;

  bead.dependencies?.forEach((edge, index) => {
    const path = `dependencies[${index}].`;
    checkFields(edge, DEPENDENCY, ['depends_on_id'], path);
    adopt(edge, bead, path);
    edge.type ||= 'blocks';
  });
  bead.comments?.forEach((comment, index) => {
    const path = `comments[${index}].`;
    checkFields(comment, COMMENT, ['text'], path);
    adopt(comment, bead, path);
    comment.author ??= '';
    comment.created_at ??= bead.created_at;
  });
  return bead;
}
