import { STAMP, type Bead, type Comment, type Snapshot } from '../../../../shared/domain/bead.ts';
import type { Threads, View } from '../../../../shared/store/view/view.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import { tryJson } from '../../../../shared/support/text.ts';
import type { Closing, Correction, Draft, Link, MirroredLedger, Placing } from '../ledger.ts';
import { BdClaims } from './claims.ts';
import { BdCloses } from './closes.ts';
import { importSnapshot } from './import.ts';
import { Mirror } from './mirror.ts';
import { bdFailure } from './program.ts';
import { listOf } from './reader.ts';
import type { BdUpstream } from './upstream.ts';
import { BdWrites } from './writes.ts';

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

/** The user's own bd. */
export class BdLedger implements MirroredLedger {
  readonly dir: string;
  readonly #mirror: Mirror;
  readonly #writes: BdWrites;
  readonly #claims: BdClaims;
  readonly #closes: BdCloses;

  constructor(
    readonly upstream: BdUpstream,
    readonly view: View,
  ) {
    this.dir = upstream.beadsDir;
    this.#mirror = new Mirror(upstream, view);
    this.#writes = new BdWrites(upstream, view, this.#mirror);
    this.#claims = new BdClaims(this.#writes);
    this.#closes = new BdCloses(this.#writes);
  }

  async check(): Promise<void> {
    await this.upstream.checkSetup();
    await this.#claims.finishTornClaim();
  }

  sync = (scope: 'unclosed' | 'all'): Promise<void> => this.#mirror.sync(scope);
  refresh = (ids: readonly string[]): Promise<void> => this.#mirror.refresh(ids);
  refreshChildren = (id: string): Promise<void> => this.#mirror.refreshChildren(id);
  refreshClosedChildren = (ids: readonly string[]): Promise<void> => this.#mirror.refreshClosedChildren(ids);
  refreshMadeBy = (request: string): Promise<void> => this.#mirror.refreshMadeBy(request);
  loadThreads = (which: Threads): Promise<void> => this.#mirror.loadThreads(which);
  loadMemories = (maxAgeMs?: number): Promise<void> => this.#mirror.loadMemories(maxAgeMs);
  export = (): Promise<Snapshot> => this.#mirror.export();
  import = (snapshot: Snapshot, actor: string): Promise<void> =>
    importSnapshot(this.#writes, snapshot, actor);
  claim = (ids: readonly string[], actor: string, stamp?: string): Promise<void> =>
    this.#claims.claim(ids, actor, stamp);
  close = (closings: readonly Closing[], actor: string): Promise<void> => this.#closes.close(closings, actor);

  async create(draft: Draft, actor: string): Promise<Bead> {
    const request = String(draft.metadata[STAMP.request]);
    const bead = this.view.madeByRequest(request) ?? (await this.#createHidden(draft, request, actor));
    // Only the century is compared, since a time zone can move the date into the year before.
    if (!bead.defer_until?.startsWith(NOT_YET.slice(0, 2))) return bead;
    // `bd create` only warns when it refuses a dependency. Adding it with `bd dep add` fails with the reason.
    for (const link of draft.links)
      if (!this.#linked(bead.id, link.target)) await this.link(bead.id, link, actor);
    await this.#writes.update([bead.id], ['--defer=', '--status=open'], actor, (now) => !now.defer_until);
    return this.view.bead(bead.id) ?? bead;
  }

  async update(ids: readonly string[], { status, assignee, unstamp }: Placing, actor: string): Promise<void> {
    const args = flags({ status, assignee, 'unset-metadata': unstamp ? STAMP.claim : undefined });
    const wanted = Object.entries({ status, assignee }).filter(([, value]) => value !== undefined);
    await this.#writes.update(ids, args, actor, (bead) =>
      wanted.every(([field, value]) => (bead[field] ?? '') === value),
    );
  }

  async edit(id: string, correction: Correction, actor: string): Promise<void> {
    const { title, description, priority, addLabels = [], removeLabels = [] } = correction;
    const args = [
      'update',
      ...flags({ title, priority }),
      ...(description === undefined ? [] : [description ? '--body-file=-' : '--description=']),
      ...listFlag('add-label', addLabels),
      ...listFlag('remove-label', removeLabels),
    ];
    await this.#writes.confirm(
      [id],
      'update',
      await this.#writes.call([id], { args, actor, stdin: description }),
      (bead) =>
        (title ?? bead.title) === bead.title &&
        (priority ?? bead.priority) === bead.priority &&
        (description === undefined || description.trim() === (bead.description ?? '').trim()) &&
        addLabels.every((label) => bead.labels?.includes(label)) &&
        !removeLabels.some((label) => bead.labels?.includes(label)),
    );
  }

  async comment(id: string, text: string, actor: string, { unread = false } = {}): Promise<void> {
    await this.loadThreads([id]);
    // Only the actor's own are counted, since someone else may comment meanwhile.
    const countOwn = (thread: Comment[]): number => thread.filter(({ author }) => author === actor).length;
    const before = countOwn(this.view.thread(id));
    const result = await this.upstream.call({
      args: ['comments', 'add', '--json', `--author=${actor}`, '--file=\x000', '--', id],
      actor,
      files: [text],
    });
    const [printed] = listOf<Comment>([tryJson(result.stdout)], 'author', 'text', 'created_at') ?? [];
    if (unread && result.status === 0 && printed?.issue_id === id) this.#mirror.absorbComment(printed);
    else if (countOwn(await this.#mirror.loadThread(id)) <= before) throw bdFailure('comments add', result);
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
}
