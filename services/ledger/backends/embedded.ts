import { randomUUID } from 'node:crypto';
import {
  byAge,
  STAMP,
  type Bead,
  type Dependency,
  type Memory,
  type Snapshot,
} from '../../../shared/domain/bead.ts';
import type { View } from '../../../shared/store/view/view.ts';
import { newBeadId } from '../../../shared/support/ids.ts';
import { unique } from '../../../shared/support/lists.ts';
import { iso } from '../../../shared/support/time.ts';
import type { Closing, Correction, Draft, Link, OwnLedger, Patch, Placing } from './ledger.ts';
import { ViewEditor } from './view-editor.ts';

const PREFIX = 'rs';

/** Turns an empty value into undefined, since bd leaves empty fields out and this ledger prints what bd would. */
function present<T extends string | object>(value: T | undefined): T | undefined {
  return value !== undefined && (typeof value === 'string' ? value : Object.keys(value).length)
    ? value
    : undefined;
}

function edge(id: string, { target, type }: Link, actor: string): Dependency {
  return { issue_id: id, depends_on_id: target, type, created_at: iso(), created_by: actor };
}

function patched(
  bead: Bead,
  { addLabels = [], removeLabels = [], unstamp, ...fields }: Placing & Patch,
): Partial<Bead> {
  const { [STAMP.claim]: _stamp, ...unstamped } = bead.metadata ?? {};
  const given = Object.entries(fields).filter(([, value]) => (value as unknown) !== undefined);
  return {
    ...Object.fromEntries(given.map(([field, value]) => [field, value === '' ? undefined : value])),
    ...(fields.status && { closed_at: undefined, close_reason: undefined }),
    ...(unstamp && { metadata: present(unstamped) }),
    labels: present(
      unique([...(bead.labels ?? []), ...addLabels]).filter((label) => !removeLabels.includes(label)),
    ),
  };
}

/** The oldest first, with what bd's export adds. */
export function* exportedBeads(view: View): Generator<Bead> {
  const countBlocks = (edges: { type: string }[] = []): number =>
    edges.filter(({ type }) => type === 'blocks').length;
  const sql = `SELECT printf('[%d,%d,', ordinal, comments) || doc || ']' FROM beads WHERE ordinal > ? ORDER BY ordinal`;
  for (const [, comments, bead] of view.db.scan<[number, number, Bead]>(sql, 0)) {
    yield {
      ...bead,
      comments: comments > 0 ? view.thread(bead.id) : undefined,
      dependency_count: countBlocks(bead.dependencies),
      dependent_count: countBlocks(view.dependents(bead.id)),
      comment_count: comments,
    };
  }
}

/** Beads in SQLite. The view is the ledger, so it is always current. */
export class EmbeddedLedger implements OwnLedger {
  constructor(
    readonly dir: string,
    readonly view: View,
  ) {}

  async sync(): Promise<void> {
    ViewEditor.releaseDue(this.view);
  }

  refresh(): Promise<void> {
    return this.sync();
  }

  check = (): Promise<void> => Promise.resolve();
  refreshChildren = (): Promise<void> => Promise.resolve();
  refreshClosedChildren = (): Promise<void> => Promise.resolve();
  refreshMadeBy = (): Promise<void> => Promise.resolve();
  loadThreads = (): Promise<void> => Promise.resolve();
  loadMemories = (): Promise<void> => Promise.resolve();
  prefix = (): Promise<string> => Promise.resolve(PREFIX);

  async create(draft: Draft, actor: string): Promise<Bead> {
    const earlier = this.view.madeByRequest(String(draft.metadata[STAMP.request]));
    if (earlier) return earlier;
    const id = newBeadId(PREFIX);
    const now = iso();
    const bead: Bead = {
      id,
      title: draft.title,
      description: present(draft.description),
      status: 'open',
      priority: draft.priority,
      issue_type: draft.type,
      assignee: present(draft.assignee),
      created_at: now,
      created_by: actor,
      updated_at: now,
      labels: present(draft.labels),
      dependencies: present(draft.links.map((link) => edge(id, link, actor))),
      metadata: draft.metadata,
    };
    ViewEditor.edit(this.view, (editor) => editor.put(bead));
    return bead;
  }

  async claim(ids: readonly string[], actor: string, stamp?: string): Promise<void> {
    this.#change(ids, (bead, now) => ({
      status: 'in_progress',
      assignee: actor,
      started_at: now,
      metadata: present({ ...bead.metadata, ...(stamp && { [STAMP.claim]: stamp }) }),
    }));
  }

  async close(closings: readonly Closing[]): Promise<void> {
    const reasons = new Map(closings.map(({ id, reason }) => [id, reason]));
    this.#change([...reasons.keys()], ({ id }, now) => ({
      status: 'closed',
      closed_at: now,
      close_reason: reasons.get(id),
    }));
  }

  async update(ids: readonly string[], patch: Placing & Patch): Promise<void> {
    this.#change(ids, (bead) => patched(bead, patch));
  }

  edit(id: string, correction: Correction): Promise<void> {
    return this.update([id], correction);
  }

  async comment(id: string, text: string, actor: string): Promise<void> {
    const comment = { id: randomUUID(), issue_id: id, author: actor, text, created_at: iso() };
    ViewEditor.edit(this.view, (editor) => editor.addComment(comment));
  }

  async link(id: string, link: Link, actor: string): Promise<void> {
    this.#change([id], ({ dependencies = [] }) => ({
      dependencies: [
        ...dependencies.filter((old) => old.depends_on_id !== link.target),
        edge(id, link, actor),
      ],
    }));
  }

  async unlink(id: string, target: string): Promise<void> {
    this.#change([id], ({ dependencies }) => ({
      dependencies: present(dependencies?.filter((old) => old.depends_on_id !== target)),
    }));
  }

  async remember(memory: Memory): Promise<void> {
    ViewEditor.edit(this.view, (editor) => editor.putMemories([memory]));
  }

  async import({ beads, memories }: Snapshot): Promise<void> {
    ViewEditor.edit(this.view, (editor) => {
      for (const bead of beads.toSorted(byAge)) editor.put({ ...bead, comment_count: undefined });
      editor.putMemories(memories);
    });
  }

  async export(): Promise<Snapshot> {
    const { view } = this;
    return view.db.snapshot(() => ({ beads: [...exportedBeads(view)], memories: view.memories() }));
  }

  #change(ids: readonly string[], fields: (bead: Bead, now: string) => Partial<Bead>): void {
    const now = iso();
    ViewEditor.edit(this.view, (editor) => {
      for (const id of ids) {
        const bead = this.view.bead(id);
        if (bead) editor.put({ ...bead, ...fields(bead, now), updated_at: now });
      }
    });
  }
}
