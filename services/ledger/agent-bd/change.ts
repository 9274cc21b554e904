// What a `bd` write asks for, read from its words and flags once for both ledgers.
import type { Memory } from '../../../shared/domain/bead.ts';
import { MAX_REASON_BYTES } from '../../../shared/domain/limits.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import type { Draft, Link, Patch } from '../backends/ledger.ts';
import { draftOf } from '../operations/draft.ts';
import { checkFields, checkText } from '../operations/rules.ts';
import type { Call } from './call.ts';
import type { ChangeName } from './grammar.ts';

export interface Create {
  name: 'create';
  draft: Omit<Draft, 'metadata'>;
  /** The beads that are to wait for the new one. */
  blocks: string[];
  /** The parent whose labels it takes. */
  labelsFrom?: string;
  passages: Patch;
}

export interface Update {
  name: 'update';
  ids: string[];
  patch: Patch;
  /** The labels that the patch adds replace all others. */
  setsLabels: boolean;
  appendNotes?: string;
  /** An empty string removes the parent. */
  parent?: string;
}

export type Change =
  | Create
  | Update
  | { name: 'label add' | 'label remove'; ids: string[]; label: string }
  | { name: 'dep add'; id: string; link: Link }
  | { name: 'dep remove'; id: string; target: string }
  | { name: 'remember'; memory: Memory };

/** The texts that a bead has beside its description. */
function passages(call: Call): Patch {
  return {
    notes: call.flag('notes'),
    design: call.flag('design'),
    acceptance_criteria: call.flag('acceptance'),
  };
}

function readCreate(call: Call): Create {
  const parent = call.flag('parent');
  // `TYPE:ID` is an edge of that type. As in bd, `blocks:ID` is the reverse: that bead waits for this one.
  const deps = call.list('deps').map((dep) => {
    const [target = '', type] = dep.split(':', 2).reverse();
    return { target, type };
  });
  const draft = draftOf({
    title: call.flag('title') ?? call.requireWords(1, '"title"').join(' '),
    description: call.flag('description'),
    priority: call.priority(),
    type: call.flag('type'),
    assignee: call.flag('assignee'),
    labels: call.list('labels', 'label'),
    links: deps
      .filter(({ type }) => type !== 'blocks')
      .map(({ target, type = 'blocks' }) => ({ target, type })),
    parent,
  });
  // A child with its parent's labels as well as its own would wake the role that is handing it on.
  const inherits = !call.flag('no-inherit-labels') && draft.labels.length === 0;
  return {
    name: 'create',
    draft,
    blocks: deps.filter(({ type }) => type === 'blocks').map(({ target }) => target),
    labelsFrom: inherits ? parent : undefined,
    passages: passages(call),
  };
}

function readUpdate(call: Call): Update {
  const patch: Patch = {
    ...passages(call),
    status: call.flag('status'),
    assignee: call.flag('assignee'),
    title: call.flag('title'),
    description: call.flag('description'),
    priority: call.priority(),
    removeLabels: call.list('remove-label'),
    addLabels: call.list('add-label', 'set-labels'),
  };
  checkFields({ ...patch, labels: patch.addLabels });
  return {
    name: 'update',
    ids: call.requireWords(1, 'ID --FLAG VALUE'),
    patch,
    setsLabels: call.flags.has('set-labels'),
    appendNotes: call.flag('append-notes'),
    parent: call.flag('parent'),
  };
}

/** A second blocker is refused, since bd might then use the one that was not checked. */
function readPair(call: Call): [id: string, target: string] {
  const [id, target, ...more] = [...call.words, ...call.list('blocked-by', 'depends-on')];
  if (!id || !target || more.length > 0) throw new RouseError('invalid', `Write: bd ${call.name} ID BLOCKER`);
  return [id, target];
}

/** bd's own key is the first words alone, so that one note would overwrite another that begins alike. */
function keyFor(note: string): string {
  const words = note.toLowerCase().match(/[a-z\d]{1,20}/g) ?? [];
  return [...words.slice(0, 5), sha256(note).slice(0, 6)].join('-');
}

/** Refuses what is wrong whatever the ledger holds. */
export function readChange(name: ChangeName, call: Call): Change {
  switch (name) {
    case 'create':
      return readCreate(call);
    case 'update':
      return readUpdate(call);
    case 'label add':
    case 'label remove': {
      const ids = call.requireWords(2, 'ID LABEL').slice(0, -1);
      const label = call.words.at(-1) ?? '';
      if (name === 'label add') checkFields({ labels: [label] });
      return { name, ids, label };
    }
    case 'dep add': {
      const [id, target] = readPair(call);
      return { name, id, link: { target, type: call.flag('type') ?? 'blocks' } };
    }
    case 'dep remove': {
      const [id, target] = readPair(call);
      return { name, id, target };
    }
    case 'remember': {
      const value = call.requireWords(1, '"text"').join(' ');
      checkText('memory', value, MAX_REASON_BYTES);
      return { name, memory: { key: call.flag('key') ?? keyFor(value), value } };
    }
  }
}

/** The beads that a change names. Each must exist, since bd would take an unknown id for part of another. */
export function idsOf(change: Change): string[] {
  switch (change.name) {
    case 'create':
      return [...change.draft.links.map(({ target }) => target), ...change.blocks];
    case 'update':
      return change.parent ? [...change.ids, change.parent] : change.ids;
    case 'label add':
    case 'label remove':
      return change.ids;
    case 'dep add':
      return [change.id, change.link.target];
    // The other end may have been deleted. The edge itself is looked for instead.
    case 'dep remove':
      return [change.id];
    case 'remember':
      return [];
  }
}
