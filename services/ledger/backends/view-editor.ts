import {
  stampOf,
  type Bead,
  type Comment,
  type Dependency,
  type Memory,
} from '../../../shared/domain/bead.ts';
import { kindOf, openQuestions } from '../../../shared/domain/thread.ts';
import { isTemplate, isWork } from '../../../shared/domain/work.ts';
import type { Database } from '../../../shared/store/database.ts';
import { StoredValue } from '../../../shared/store/stored-value.ts';
import { descendants, neighbours, reassess, stateOf } from '../../../shared/store/view/readiness.ts';
import { index, unindex, type Indexed } from '../../../shared/store/view/search.ts';
import type { View } from '../../../shared/store/view/view.ts';

const UPSERT = `
  INSERT INTO beads (id, seq, changed_at, status, state, priority, created_at, closed_at, defer_until,
    assignee, labels, origin, request, offered, doc, template)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
  ON CONFLICT (id) DO UPDATE SET seq = ?2, changed_at = ?3, status = ?4, state = ?5, priority = ?6, created_at = ?7,
    closed_at = ?8, defer_until = ?9, assignee = ?10, labels = ?11, origin = ?12, request = ?13, offered = ?14, doc = ?15,
    template = ?16`;

function timeOf(text: string | undefined): number | undefined {
  return Date.parse(text ?? '') || undefined;
}

const labelsColumn = ({ labels = [] }: Bead): string => JSON.stringify(labels.toSorted());

function opensOnAnyChild({ metadata }: Dependency): boolean {
  return JSON.stringify(metadata ?? '').includes('any-children');
}

/** bd 1.3 folds a `blocks` edge into a `waits-for` edge to the same bead. The view keeps the two apart. */
function unfolded(edge: Dependency): Dependency[] {
  const alsoBlocks =
    edge.type === 'waits-for' && /also_blocks\W+true/.test(JSON.stringify(edge.metadata ?? ''));
  return alsoBlocks ? [edge, { ...edge, type: 'blocks' }] : [edge];
}

/** Changes the view in one transaction, and updates what is derived from the beads, such as which are ready. */
export class ViewEditor {
  readonly #db: Database;
  readonly #now = Date.now();
  /** The beads whose readiness must be worked out again when the edit ends. */
  readonly #unsure = new Set<string>();
  /** The beads that were removed or given other edges. All that lies under them is unsure too. */
  readonly #moved: string[] = [];
  /** The beads that must be added to the search index when the edit ends. */
  readonly #unindexed = new Map<string, Indexed>();
  #seq: number;

  private constructor(view: View) {
    this.#db = view.db;
    this.#seq = view.seq();
  }

  static edit<T>(view: View, change: (editor: ViewEditor) => T): T {
    return view.db.transaction(() => {
      const editor = new ViewEditor(view);
      const before = editor.#seq;
      const result = change(editor);
      index(view.db, [...editor.#unindexed.values()]);
      editor.touch(reassess(view.db, [...editor.#unsure, ...descendants(view.db, editor.#moved)]));
      if (editor.#seq !== before)
        new StoredValue<number>(view.db, 'seq', 'ledger.view_facts').set(editor.#seq);
      return result;
    });
  }

  /** Frees the beads whose `defer_until` has passed. */
  static releaseDue(view: View): void {
    const due = view.db.all<string>('SELECT json_quote(id) FROM beads WHERE defer_until <= ?', Date.now());
    if (due.length === 0) return;
    ViewEditor.edit(view, (editor) => {
      for (const id of due) {
        view.db.run('UPDATE beads SET defer_until = NULL WHERE id = ? AND defer_until <= ?', id, Date.now());
        editor.#unsure.add(id);
      }
    });
  }

  /** Stores a bead. Its comments are replaced only if it carries some. */
  put(given: Bead): void {
    const {
      comments,
      comment_count: reported,
      dependency_count: _out,
      dependent_count: _in,
      ...bead
    } = given;
    const doc = JSON.stringify(bead);
    const oldDoc = this.#db.value<string>('SELECT doc FROM beads WHERE id = ?', bead.id);
    if (doc !== oldDoc)
      this.#write(bead, doc, oldDoc === undefined ? undefined : (JSON.parse(oldDoc) as Bead));
    if (comments) this.putThread(bead.id, comments);
    else if (typeof reported === 'number') {
      this.#db.run('UPDATE beads SET comments_stale = 1 WHERE id = ? AND comments != ?', bead.id, reported);
    }
  }

  remove(id: string): void {
    this.#doubt(id);
    this.#moved.push(id);
    this.#db.run('DELETE FROM edges WHERE source = ?', id);
    this.#db.run('DELETE FROM comments WHERE bead = ?', id);
    if (!this.#unindexed.delete(id)) unindex(this.#db, [id]);
    this.#seq += this.#db.run('DELETE FROM beads WHERE id = ?', id);
  }

  putThread(id: string, thread: readonly Comment[]): void {
    this.#db.run('DELETE FROM comments WHERE bead = ?', id);
    for (const comment of thread) this.#insertComment(id, comment);
    const asking = Number(openQuestions(thread).length > 0);
    this.#db.run(
      'UPDATE beads SET asking = ?, comments = ?, comments_stale = 0 WHERE id = ?',
      asking,
      thread.length,
      id,
    );
    this.touch([id]);
  }

  addComment(comment: Comment): void {
    this.#insertComment(comment.issue_id, comment);
    const kind = kindOf(comment);
    const asking = kind === 'QUESTION' ? 1 : kind === 'ANSWER' ? 0 : undefined;
    this.#db.run(
      'UPDATE beads SET asking = coalesce(?, asking), comments = comments + 1 WHERE id = ?',
      asking,
      comment.issue_id,
    );
    this.touch([comment.issue_id]);
  }

  putMemories(memories: readonly Memory[], replace = false): void {
    if (replace) this.#db.run('DELETE FROM memories');
    for (const memory of memories)
      this.#db.run('REPLACE INTO memories VALUES (?, ?)', memory.key, JSON.stringify(memory));
  }

  /** Marks beads as changed, so that the watcher looks at them again, as it must when a backoff ends. */
  touch(ids: Iterable<string>): void {
    for (const id of ids)
      this.#db.run('UPDATE beads SET seq = ?, changed_at = ? WHERE id = ?', ++this.#seq, this.#now, id);
  }

  #write(bead: Bead, doc: string, old: Bead | undefined): void {
    const offered = isWork(bead);
    const deferUntil = timeOf(bead.defer_until) ?? 0;
    this.#db.run(
      UPSERT,
      bead.id,
      ++this.#seq,
      this.#now,
      bead.status,
      stateOf(bead.status, offered, false),
      bead.priority,
      timeOf(bead.created_at) ?? 0,
      timeOf(bead.closed_at),
      deferUntil > this.#now ? deferUntil : undefined,
      bead.assignee ?? '',
      labelsColumn(bead),
      stampOf(bead, 'origin'),
      stampOf(bead, 'request'),
      Number(offered),
      doc,
      Number(isTemplate(bead)),
    );
    this.#unsure.add(bead.id);
    if (old?.title !== bead.title || labelsColumn(old) !== labelsColumn(bead)) {
      if (old && !this.#unindexed.has(bead.id)) unindex(this.#db, [bead.id]);
      this.#unindexed.set(bead.id, { id: bead.id, title: bead.title });
    }
    const rewired = JSON.stringify(old?.dependencies) !== JSON.stringify(bead.dependencies);
    if (rewired) this.#rewire(bead, old !== undefined);
    const isWorking = (status: string | undefined): boolean => status === 'open' || status === 'in_progress';
    const sameToOthers = old?.status === bead.status || (isWorking(old?.status) && isWorking(bead.status));
    if (rewired || !sameToOthers || (old && isWork(old) !== offered)) this.#doubt(bead.id);
    if (rewired) this.#moved.push(bead.id);
  }

  #rewire(bead: Bead, existed: boolean): void {
    if (existed) {
      this.#doubt(bead.id);
      this.#db.run('DELETE FROM edges WHERE source = ?', bead.id);
    }
    for (const edge of bead.dependencies?.flatMap(unfolded) ?? []) {
      this.#db.run(
        'REPLACE INTO edges VALUES (?, ?, ?, ?)',
        bead.id,
        edge.depends_on_id,
        edge.type,
        Number(opensOnAnyChild(edge)),
      );
    }
  }

  /** Has the readiness of this bead's neighbours worked out again. */
  #doubt(id: string): void {
    for (const neighbour of neighbours(this.#db, id)) this.#unsure.add(neighbour);
  }

  #insertComment(id: string, comment: Comment): void {
    const noteAt = kindOf(comment) === 'NOTE' ? (timeOf(comment.created_at) ?? 0) : undefined;
    this.#db.run(
      'INSERT INTO comments (bead, note_at, doc) VALUES (?, ?, ?)',
      id,
      noteAt,
      JSON.stringify(comment),
    );
  }
}
