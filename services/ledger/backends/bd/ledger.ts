import { parentOf, STAMP, type Bead, type Snapshot } from '../../../../shared/domain/bead.ts';
import type { Threads, View } from '../../../../shared/store/view/view.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import { groupBy } from '../../../../shared/support/lists.ts';
import { tryJson } from '../../../../shared/support/text.ts';
import { formatJsonl } from '../../jsonl/jsonl.ts';
import type { Closing, Draft, Link, MirroredLedger, Placing } from '../ledger.ts';
import type { BdCall, BdResult } from '../upstream.ts';
import { Mirror } from './mirror.ts';
import { bdFailure } from './program.ts';
import { beadsIn } from './reader.ts';
import type { BdUpstream } from './upstream.ts';

/** A new bead is deferred to this date, which hides it from `bd ready` until its dependencies are in place. */
const NOT_YET = '2999-01-01';

/** bd reads a list flag as CSV. */
function listFlag(name: string, items: readonly string[] = []): string[] {
  return items.map((item) => `--${name}="${item.replaceAll('"', '""')}"`);
}

function flags(values: Record<string, string | number | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}=${value}`],
  );
}

/** The user's own bd. Its exit status proves little, so every write is judged by reading back. */
export class BdLedger implements MirroredLedger {
  readonly dir: string;
  readonly #mirror: Mirror;

  constructor(
    readonly upstream: BdUpstream,
    readonly view: View,
  ) {
    this.dir = upstream.beadsDir;
    this.#mirror = new Mirror(upstream, view);
  }

  check = (): Promise<void> => this.upstream.checkVersion();
  sync = (scope: 'unclosed' | 'all'): Promise<void> => this.#mirror.sync(scope);
  refresh = (ids: readonly string[]): Promise<void> => this.#mirror.refresh(ids);
  refreshChildren = (id: string): Promise<void> => this.#mirror.refreshChildren(id);
  refreshClosedChildren = (ids: readonly string[]): Promise<void> => this.#mirror.refreshClosedChildren(ids);
  refreshMadeBy = (request: string): Promise<void> => this.#mirror.refreshMadeBy(request);
  loadThreads = (which: Threads): Promise<void> => this.#mirror.loadThreads(which);
  loadMemories = (maxAgeMs?: number): Promise<void> => this.#mirror.loadMemories(maxAgeMs);
  export = (): Promise<Snapshot> => this.#mirror.export();

  async create(draft: Draft, actor: string): Promise<Bead> {
    const request = String(draft.metadata[STAMP.request]);
    const bead = this.view.madeByRequest(request) ?? (await this.#createHidden(draft, request, actor));
    if (!bead.defer_until?.startsWith(NOT_YET.slice(0, 2))) return bead;
    // `bd create` only warns when it refuses a dependency. Adding it with `bd dep add` fails with the reason.
    for (const link of draft.links)
      if (!this.#linked(bead.id, link.target)) await this.link(bead.id, link, actor);
    await this.#write(
      [bead.id],
      { args: ['update', '--defer=', '--status=open'], actor },
      (now) => !now.defer_until,
    );
    return this.view.bead(bead.id) ?? bead;
  }

  async claim(ids: readonly string[], actor: string, stamp?: string): Promise<void> {
    const stamping = stamp ? [`--set-metadata=${STAMP.claim}=${stamp}`] : [];
    // What `--claim` does to a bead that is already assigned to the actor differs by version.
    for (const [assigned, some] of groupBy(ids, (id) => this.view.bead(id)?.assignee === actor)) {
      const args = ['update', assigned ? '--status=in_progress' : '--claim', ...stamping];
      await this.#write(
        some,
        { args, actor },
        ({ status, assignee }) => status !== 'open' || (assignee ?? actor) !== actor,
      );
    }
  }

  async close(closings: readonly Closing[], actor: string): Promise<void> {
    const parents = this.#openAncestors(closings.map(({ id }) => id));
    const together = this.upstream.supports('reasonPerId');
    for (const some of groupBy(closings, ({ reason }) => together || reason).values()) {
      const reasons = (together ? some : some.slice(0, 1)).map(({ reason }) => `--reason=${reason}`);
      // The caller has just checked, under the lock, that these beads may close. `--force` skips bd's own check,
      // which rescans the ledger for each id. A gate is still left to bd's check.
      const checked = some.every(({ id }) => this.view.bead(id)?.issue_type !== 'gate');
      const args = ['close', ...(checked ? ['--force'] : []), ...reasons];
      await this.#write(
        some.map(({ id }) => id),
        { args, actor },
        ({ status }) => status === 'closed',
      );
    }
    await this.#keepOpen(parents, actor);
  }

  async update(ids: readonly string[], { status, assignee, unstamp }: Placing, actor: string): Promise<void> {
    const args = [
      'update',
      ...flags({ status, assignee, 'unset-metadata': unstamp ? STAMP.claim : undefined }),
    ];
    const wanted = Object.entries({ status, assignee }).filter(([, value]) => value !== undefined);
    await this.#write(ids, { args, actor }, (bead) =>
      wanted.every(([field, value]) => (bead[field] ?? '') === value),
    );
  }

  async comment(id: string, text: string, actor: string): Promise<void> {
    await this.loadThreads([id]);
    const before = this.view.thread(id).length;
    const result = await this.upstream.call({
      args: ['comments', 'add', `--author=${actor}`, '--file=\x000', '--', id],
      actor,
      files: [text],
    });
    if ((await this.#mirror.loadThread(id)).length <= before) throw bdFailure('comments add', result);
  }

  async link(id: string, { target, type }: Link, actor: string): Promise<void> {
    const result = await this.upstream.call({
      args: ['dep', 'add', `--type=${type}`, '--', id, target],
      actor,
    });
    await this.refresh([id]);
    if (!this.#linked(id, target)) throw bdFailure('dep add', result);
  }

  async prefix(): Promise<string> {
    const result = await this.upstream.call({ args: ['config', 'get', 'issue_prefix', '--json'] });
    const prefix = (tryJson(result.stdout) as { value?: string } | undefined)?.value;
    if (!prefix) throw bdFailure('config get', result);
    return prefix;
  }

  async import(snapshot: Snapshot, actor: string): Promise<void> {
    this.upstream.requireFeature('import');
    const files = [`${[...formatJsonl(snapshot)].join('\n')}\n`];
    const result = await this.upstream.call({
      args: ['import', '\x000'],
      actor,
      files,
      deadlineFactor: 10 + snapshot.beads.length / 1000,
    });
    const ids = snapshot.beads.map(({ id }) => id);
    const arrived = (): boolean => ids.every((id) => this.view.bead(id));
    await this.refresh(ids);
    // `bd list` hides some kinds of bead, so those that seem to be missing are looked for in a full export.
    if (!arrived()) await this.#mirror.readAll();
    if (result.status !== 0 || !arrived()) throw bdFailure('import', result);
  }

  async #createHidden(draft: Draft, request: string, actor: string): Promise<Bead> {
    const { title, priority, type, assignee, description, links } = draft;
    const parent = links.find((link) => link.type === 'parent-child');
    const edges = links
      .filter((link) => link !== parent)
      .map((link) => (link.type === 'blocks' ? link.target : `${link.type}:${link.target}`));
    const args = [
      'create',
      '--json',
      ...flags({
        title,
        priority,
        type,
        assignee,
        parent: parent?.target,
        metadata: JSON.stringify(draft.metadata),
      }),
      ...listFlag('labels', draft.labels),
      ...listFlag('deps', edges),
      ...(parent ? ['--no-inherit-labels'] : []),
      ...(description ? ['--body-file=-'] : []),
      ...(links.length > 0 ? [`--defer=${NOT_YET}`] : []),
    ];
    const result = await this.upstream.call({ args, actor, stdin: description });
    const id = (tryJson(result.stdout) as Partial<Bead> | undefined)?.id;
    await (id ? this.refresh([id]) : this.refreshMadeBy(request));
    const bead = this.view.madeByRequest(request);
    if (bead) return bead;
    throw /validation failed|invalid |too long/i.test(result.stderr + result.stdout)
      ? new RouseError('invalid', bdFailure('create', result).message)
      : bdFailure('create', result);
  }

  #linked(id: string, target: string): boolean {
    return this.view.bead(id)?.dependencies?.some((edge) => edge.depends_on_id === target) ?? false;
  }

  #openAncestors(ids: readonly string[]): Bead[] {
    const line = new Map(ids.map((id) => [id, this.view.bead(id)]));
    for (const bead of line.values()) {
      const parent = bead && parentOf(bead);
      if (parent && !line.has(parent)) line.set(parent, this.view.bead(parent));
    }
    return [...line.values()]
      .slice(ids.length)
      .filter((bead): bead is Bead => bead !== undefined && bead.status !== 'closed');
  }

  /**
   * Reopens the parents that bd has closed by itself. Some versions close an epic with its last child, but that
   * is for the epic's owner to decide.
   */
  async #keepOpen(parents: readonly Bead[], actor: string): Promise<void> {
    const finished = parents.filter(({ id }) => this.view.standing(id)?.family === 'closed');
    if (finished.length === 0) return;
    await this.refresh(finished.map(({ id }) => id));
    const closed = parents.filter(({ id }) => this.view.bead(id)?.close_reason === 'all steps complete');
    for (const [status, some] of groupBy(closed, (bead) => bead.status))
      await this.update(
        some.map(({ id }) => id),
        { status },
        actor,
      );
  }

  /** Runs a write on some beads. It throws unless each bead then satisfies `settled`, or no longer exists. */
  async #write(ids: readonly string[], call: BdCall, settled: (bead: Bead) => boolean): Promise<void> {
    // With no id, bd would act on the bead that it last touched.
    if (ids.length === 0) return;
    const result: BdResult = await this.upstream.call({
      ...call,
      args: [...call.args, '--json', '--', ...ids],
      deadlineFactor: 1 + ids.length / 100,
    });
    const printed = beadsIn(result) ?? [];
    this.#mirror.absorb(printed);
    const confirmed = new Set(printed.filter(settled).map(({ id }) => id));
    const unsure = ids.filter((id) => !confirmed.has(id));
    await this.refresh(unsure);
    const unchanged = (bead: Bead | undefined): boolean => bead !== undefined && !settled(bead);
    if (unsure.some((id) => unchanged(this.view.bead(id)))) throw bdFailure(call.args[0], result);
  }
}
