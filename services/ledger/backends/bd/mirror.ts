import {
  byAge,
  parentOf,
  prerequisitesOf,
  type Bead,
  type Comment,
  type Snapshot,
} from '../../../../shared/domain/bead.ts';
import { StoredValue } from '../../../../shared/store/stored-value.ts';
import type { Threads, View } from '../../../../shared/store/view/view.ts';
import { unique } from '../../../../shared/support/lists.ts';
import { tryJson } from '../../../../shared/support/text.ts';
import { MINUTE } from '../../../../shared/support/time.ts';
import { parseJsonl } from '../../jsonl/jsonl.ts';
import { ViewEditor } from '../view-editor.ts';
import { BdReader, beadsIn, comparable, listOf, WHOLE_LEDGER } from './reader.ts';
import type { BdUpstream } from './upstream.ts';

const THREADS_PER_CALL = 100;
/** How long the view is trusted to have every closed bead. A running fleet counts them again before this passes. */
const ACCOUNT_LASTS_MS = 1.5 * MINUTE;

/**
 * The id that bd gives a bead's first child. It can join a query by id, and so costs no extra call. A bead with
 * this id is a child only if it also has the parent-child dependency.
 */
const firstChildOf = (id: string): string => `${id}.1`;

const isDue = ({ status, defer_until: until = '' }: Bead): boolean =>
  status === 'deferred' && Date.parse(until) <= Date.now();

/** When the closed beads were last read, and how many more bd counts than it exports. */
interface History {
  at: number;
  unlisted: number;
}

/** Keeps the view in step with a bd ledger, in as few calls as it can. */
export class Mirror {
  readonly #reader: BdReader;
  readonly #history: StoredValue<History>;
  #memoriesAt = -Infinity;
  /** When the view last had every closed bead, on the monotonic clock. */
  #accountedAt = -Infinity;

  constructor(
    private readonly bd: BdUpstream,
    private readonly view: View,
  ) {
    this.#reader = new BdReader(bd);
    this.#history = new StoredValue(view.db, 'history', 'ledger.view_facts');
  }

  async sync(scope: 'unclosed' | 'all'): Promise<void> {
    const history = this.#history.get();
    if (scope === 'all' && !history) return this.#reload();

    const known = this.view.ids('unclosed');
    const started = performance.now();
    const listed = await this.#reader.unclosed();
    this.bd.listing = { at: performance.now(), ms: performance.now() - started };
    const seen = new Set(listed.map(({ id }) => id));
    const hidden = (bead: Bead | undefined): boolean =>
      bead?.status === 'pinned' || Boolean(bead?.pinned ?? bead?.ephemeral);
    const gone = known.filter((id) => !seen.has(id) && !hidden(this.view.bead(id)));
    // A bead whose children have all closed must not be started, but the list of unclosed beads leaves those
    // children out. So the children of new beads are looked for separately.
    const parents = new Set(listed.map(parentOf));
    const newBeads = listed.filter(({ id }) => !parents.has(id) && !this.view.bead(id));
    const woken = this.bd.supports('readyWakesDeferred') ? listed.filter(isDue).map(({ id }) => id) : [];
    if (woken.length > 0) await this.#reader.wakeDeferred();
    const found = await this.#reader.byId([
      ...gone,
      ...woken,
      ...(history ? [] : newBeads.map(({ id }) => firstChildOf(id))),
    ]);
    for (const { id } of newBeads.filter((bead) => bead.issue_type === 'epic'))
      found.push(...(await this.#reader.childrenOf(id)));
    // Stored together, so that no reader sees the view half changed.
    this.#store([...listed, ...found], gone);
    if (scope === 'all' && history) await this.#catchUpOnClosed(history);
  }

  async refresh(ids: readonly string[]): Promise<void> {
    const fetched = new Map<string, Bead | undefined>();
    for (;;) {
      const missing = this.#bearingOn(ids, fetched).filter((id) => !fetched.has(id));
      if (missing.length === 0) break;
      for (const id of missing) fetched.set(id, undefined);
      for (const bead of await this.#reader.byId(missing)) fetched.set(bead.id, bead);
    }
    this.#store(
      [...fetched.values()].filter((bead) => bead !== undefined),
      [...fetched.keys()],
    );
  }

  async refreshChildren(id: string): Promise<void> {
    if (this.view.bead(id)) this.#store(await this.#reader.childrenOf(id));
  }

  /** Reads each bead's children with one call of bd each, unless the view is known to have every closed bead. */
  async refreshClosedChildren(ids: readonly string[]): Promise<void> {
    if (performance.now() - this.#accountedAt < ACCOUNT_LASTS_MS) return;
    if (this.#hasAll((await this.#reader.countClosed()) - (this.#history.get()?.unlisted ?? 0))) return;
    for (const id of ids) await this.refreshChildren(id);
  }

  async refreshMadeBy(request: string): Promise<void> {
    this.#store(await this.#reader.madeBy(request));
  }

  /** Stores the beads that a write printed. bd prints them without dependencies, so the known ones are kept. */
  absorb(beads: readonly Bead[]): void {
    this.#store(beads.map((bead) => ({ ...bead, dependencies: this.view.bead(bead.id)?.dependencies })));
  }

  /** Adds the comment that a write printed to its thread. */
  absorbComment({ id, issue_id, author, text, created_at }: Comment): void {
    ViewEditor.edit(this.view, (editor) => editor.addComment({ id, issue_id, author, text, created_at }));
  }

  async loadThreads(which: Threads): Promise<void> {
    const stale = this.view.staleThreads(which);
    if (stale.length === 1) return void (await this.loadThread(stale[0] as string));
    for (const some of this.bd.pace.split(stale, 'show', THREADS_PER_CALL)) {
      const flags = this.bd.supports('commentsOnRequest') ? ['--include-comments'] : [];
      const beads = await this.#reader.read(
        { args: ['show', '--json', ...flags, '--', ...some], workload: { kind: 'show', ids: some.length } },
        beadsIn,
      );
      ViewEditor.edit(this.view, (editor) => {
        for (const { id, comments = [] } of beads) editor.putThread(id, comments);
      });
    }
  }

  async loadThread(id: string): Promise<Comment[]> {
    const thread = await this.#reader.read({ args: ['comments', '--json', '--', id] }, ({ stdout }) => {
      const value = tryJson(stdout);
      return value === null ? [] : listOf<Comment>(value, 'author', 'text');
    });
    ViewEditor.edit(this.view, (editor) => editor.putThread(id, thread));
    return thread;
  }

  async loadMemories(maxAgeMs = 0): Promise<void> {
    if (performance.now() - this.#memoriesAt < maxAgeMs) return;
    const found = await this.#reader.read({ args: ['memories', '--json'] }, ({ stdout }) => tryJson(stdout));
    // Later versions add a numeric `schema_version` to the map.
    const memories = Object.entries(found ?? {}).flatMap(([key, value]) =>
      typeof value === 'string' ? [{ key, value }] : [],
    );
    ViewEditor.edit(this.view, (editor) => editor.putMemories(memories, true));
    this.#memoriesAt = performance.now();
  }

  /** Exports the whole ledger. Some versions of bd count comments but leave them out, so those are read separately. */
  async export(): Promise<Snapshot> {
    const snapshot = await this.readAll();
    await this.loadThreads('all');
    for (const bead of snapshot.beads)
      if (bead.comment_count && !bead.comments) bead.comments = this.view.thread(bead.id);
    return snapshot;
  }

  /** Makes the view's beads equal to the ledger's. */
  async readAll(): Promise<Snapshot> {
    const snapshot = await this.#reader.read(
      { args: ['export', '--all'], deadlineFactor: WHOLE_LEDGER },
      ({ stdout }) => {
        try {
          return parseJsonl(stdout, 'bd export');
        } catch {
          return undefined;
        }
      },
    );
    await this.#storeAll(snapshot.beads);
    return snapshot;
  }

  /** An export that is cut short looks like deleted beads, so each absence is checked. */
  async #storeAll(beads: Bead[]): Promise<void> {
    const present = new Set(beads.map(({ id }) => id));
    const absent = this.view.ids('all').filter((id) => !present.has(id));
    this.#store([...beads, ...(await this.#reader.byId(absent))], absent);
  }

  async #catchUpOnClosed(history: History): Promise<void> {
    const at = Date.now();
    const closed = (await this.#reader.countClosed()) - history.unlisted;
    if (this.#hasAll(closed)) return;
    this.#store(await this.#reader.closedAfter(history.at - MINUTE));
    if (this.#hasAll(closed)) this.#history.set({ ...history, at });
    else await this.#reload();
  }

  async #reload(): Promise<void> {
    const at = Date.now();
    const closed = await this.#reader.countClosed();
    // Only a list tells an empty ledger from a bd that printed nothing.
    if ((await this.readAll()).beads.length === 0) this.#store(await this.#reader.unclosed());
    this.#history.set({ at, unlisted: closed - this.view.count('done') });
    this.#accountedAt = performance.now();
  }

  #hasAll(closed: number): boolean {
    const all = closed === this.view.count('done');
    if (all) this.#accountedAt = performance.now();
    return all;
  }

  /**
   * The ids that decide whether the given beads are ready, as far as is known yet: the beads themselves, their
   * ancestors, what any of those waits for, and their first children.
   */
  #bearingOn(ids: readonly string[], fetched: ReadonlyMap<string, Bead | undefined>): string[] {
    const line = new Set(ids);
    const prerequisites: string[] = [];
    for (const id of line) {
      const bead = fetched.has(id) ? fetched.get(id) : this.view.bead(id);
      if (!bead) continue;
      line.add(parentOf(bead) ?? id);
      prerequisites.push(...prerequisitesOf(bead));
    }
    return unique([...line, ...prerequisites, ...ids.map(firstChildOf)]);
  }

  /** Stores `beads` in the view, and removes each id in `asked` that is not among them, since bd no longer has it. */
  #store(beads: readonly Bead[], asked: readonly string[] = []): void {
    const found = new Set(beads.map(({ id }) => id));
    ViewEditor.edit(this.view, (editor) => {
      for (const bead of beads.toSorted(byAge)) editor.put(comparable(bead));
      for (const id of asked) if (!found.has(id)) editor.remove(id);
    });
    ViewEditor.releaseDue(this.view);
  }
}
