import { STAMP, stampOf, type Bead } from '../../../../shared/domain/bead.ts';
import { StoredValue } from '../../../../shared/store/stored-value.ts';
import { SECOND } from '../../../../shared/support/time.ts';
import type { BdWrites, Settled } from './writes.ts';

/** bd rounds its times to whole seconds. */
const CLOCK_SLACK_MS = 2 * SECOND;

/** A call of `bd update --claim` that may not have run to its end. Times are epoch ms, as bd's own are. */
interface Intent {
  ids: string[];
  actor: string;
  stamp: string;
  from: number;
  until: number;
}

const stamping = (stamp?: string): string[] => (stamp ? [`--set-metadata=${STAMP.claim}=${stamp}`] : []);

/** Claims beads. A claim of the fleet's also gets a stamp, which tells it from others under the same actor's name. */
export class BdClaims {
  readonly #intent: StoredValue<Intent | null>;

  constructor(private readonly writes: BdWrites) {
    this.#intent = new StoredValue(writes.view.db, `claim under way in ${writes.bd.beadsDir}`);
  }

  async claim(ids: readonly string[], actor: string, stamp?: string): Promise<void> {
    const { bd, view } = this.writes;
    const settled: Settled = ({ status, assignee }) => status !== 'open' || (assignee ?? actor) !== actor;
    // What `--claim` does to a bead that is already assigned to the actor differs by version. And where bd has
    // guards, they do better for the fleet: `--claim` also succeeds on a claim that the same actor holds, and
    // takes a lease that would need a call of `bd heartbeat` for each bead every few minutes.
    const setsFields = (id: string): boolean =>
      (stamp !== undefined && bd.supports('guardedUpdate')) || view.bead(id)?.assignee === actor;
    const groups = Map.groupBy(ids, setsFields);
    const fields = ['--status=in_progress', `--assignee=${actor}`, ...stamping(stamp)];
    await this.writes.update(groups.get(true) ?? [], fields, actor, settled);
    for (const some of bd.pace.split(groups.get(false) ?? [], 'write'))
      await this.#claimByFlag(some, actor, stamp, settled);
  }

  /**
   * `--claim` and its stamp are two transactions, so a kill can leave a bead claimed but not stamped. This stamps
   * that bead. bd takes its ids in order, so there is at most one, and it was claimed while the call ran.
   */
  async finishTornClaim(): Promise<void> {
    const intent = this.#intent.get();
    if (!intent) return;
    const { mirror, view } = this.writes;
    await mirror.refresh(intent.ids);
    const torn = intent.ids.find((id) => isTorn(view.bead(id), intent));
    const { actor, stamp } = intent;
    if (torn) await this.writes.update([torn], stamping(stamp), actor, (bead) => !isTorn(bead, intent));
    this.#intent.set(null);
  }

  async #claimByFlag(
    ids: string[],
    actor: string,
    stamp: string | undefined,
    settled: Settled,
  ): Promise<void> {
    const { bd, view } = this.writes;
    const from = Date.now();
    const until = from + bd.deadlineMs({ workload: { kind: 'update', ids: ids.length } });
    const intent = stamp ? { ids, actor, stamp, from, until } : undefined;
    if (intent) view.db.durably(() => this.#intent.set(intent));
    const result = await this.writes.call(ids, { args: ['update', '--claim', ...stamping(stamp)], actor });
    await this.writes.confirm(ids, 'update', result, settled);
    if (!intent) return;
    // A bead that bd refused by name is someone else's, whatever its assignee is called.
    const ended = { ...intent, until: Date.now() };
    const doubtful = ids.filter(
      (id) => !result.stderr.includes(`claiming ${id}:`) && isTorn(view.bead(id), ended),
    );
    this.#intent.set(doubtful.length > 0 ? { ...ended, ids: doubtful } : null);
    await this.finishTornClaim();
  }
}

function isTorn(bead: Bead | undefined, { actor, stamp, from, until }: Intent): boolean {
  if (bead?.status !== 'in_progress' || bead.assignee !== actor || stampOf(bead, 'claim') === stamp)
    return false;
  const changedAt = Date.parse(bead.updated_at ?? '');
  return changedAt >= from - CLOCK_SLACK_MS && changedAt <= until + CLOCK_SLACK_MS;
}
