import type { Bead } from '../../../../shared/domain/bead.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import type { Closing } from '../ledger.ts';
import type { BdResult } from '../upstream.ts';
import { bdFailure } from './program.ts';
import type { BdWrites } from './writes.ts';

/** With `validation.on-close: error`, bd refuses a whole call for one reason that is shorter than this. */
const LONG_REASON_BYTES = 20;
const REFUSED_REASON = /error.*close reason is (terse|empty)/i;
/** Half of what macOS allows for a program's arguments and environment together. */
const MAX_REASONS_BYTES = 512 * 1024;

const fitCommandLine = (closings: readonly Closing[]): boolean =>
  closings.reduce((sum, { reason }) => sum + Buffer.byteLength(reason), 0) <= MAX_REASONS_BYTES;
const isShort = ({ reason }: Closing): boolean => Buffer.byteLength(reason.trim()) < LONG_REASON_BYTES;
const isClosed = ({ status }: Bead): boolean => status === 'closed';
const idsOf = (closings: readonly Closing[]): string[] => closings.map(({ id }) => id);
const quoted = (word: string): string => `"${word.replace(/["\\]/g, '\\$&')}"`;

function lengthened(closing: Closing): Closing {
  return isShort(closing) && !closing.verbatim
    ? { ...closing, reason: `${closing.reason} (closed through Rouse)` }
    : closing;
}

/** A molecule, a wisp or an epic from a template is only a frame for its steps, and bd closes it with the last. */
function closesItself({ issue_type: type, ephemeral, labels = [] }: Bead): boolean {
  return type === 'molecule' || Boolean(ephemeral) || (type === 'epic' && labels.includes('template'));
}

/** Closes beads, in as few calls and transactions as this bd allows. */
export class BdCloses {
  /** Whether this ledger takes a short reason. That is not known until `bd close` has been given one. */
  #takesShortReasons: boolean | undefined;

  constructor(private readonly writes: BdWrites) {}

  async close(closings: readonly Closing[], actor: string): Promise<void> {
    const { bd } = this.writes;
    const ancestors = this.#openAncestors(idsOf(closings));
    for (const some of bd.pace.split(closings, 'write')) {
      const groups = Map.groupBy(
        this.#worded(some),
        (closing) => some.length > 1 && this.#fitsBatch(closing),
      );
      await this.#closeInBatch(groups.get(true) ?? [], actor);
      const together = bd.supports('reasonPerId') && fitCommandLine(some);
      for (const alike of Map.groupBy(groups.get(false) ?? [], ({ reason }) => together || reason).values())
        await this.#closeByCommand(alike, actor);
    }
    await this.#checkAncestors(ancestors, actor);
  }

  #worded(closings: readonly Closing[]): readonly Closing[] {
    return this.#takesShortReasons === false ? closings.map(lengthened) : closings;
  }

  /**
   * `bd batch` spares embedded Dolt several openings for each bead. But it takes a line for each, and unlike
   * `bd close` it checks no reason or gate, closes no molecule, and on a server records no event.
   */
  #fitsBatch(closing: Closing): boolean {
    const { bd } = this.writes;
    return (
      bd.supports('batch') &&
      bd.pace.isEmbedded &&
      !/[\r\n]/.test(closing.reason) &&
      (this.#takesShortReasons === true || !isShort(closing)) &&
      !this.#isGate(closing) &&
      !this.#openAncestors([closing.id]).some(closesItself)
    );
  }

  #isGate({ id }: Closing): boolean {
    return this.writes.view.bead(id)?.issue_type === 'gate';
  }

  async #closeInBatch(closings: readonly Closing[], actor: string): Promise<void> {
    if (closings.length === 0) return;
    const result = await this.writes.bd.call({
      args: ['batch', '--json'],
      actor,
      stdin: closings.map(({ id, reason }) => `close ${quoted(id)} ${quoted(reason)}\n`).join(''),
      workload: { kind: 'close', ids: closings.length },
    });
    await this.writes.confirm(idsOf(closings), 'batch', result, isClosed);
  }

  async #closeByCommand(closings: readonly Closing[], actor: string): Promise<void> {
    let result = await this.#callClose(closings, actor);
    if (result.status !== 0 && REFUSED_REASON.test(result.stdout + result.stderr)) {
      this.#takesShortReasons = false;
      if (closings.some(({ verbatim }) => verbatim))
        throw new RouseError('invalid', bdFailure('close', result).message);
      result = await this.#callClose(closings.map(lengthened), actor);
    } else if (result.status === 0 && closings.some(isShort)) this.#takesShortReasons = true;
    await this.writes.confirm(idsOf(closings), 'close', result, isClosed);
  }

  #callClose(closings: readonly Closing[], actor: string): Promise<BdResult> {
    const reasons = closings.map(({ reason }) => `--reason=${reason}`);
    // The caller has just checked, under the lock, that these beads may close. `--force` skips bd's own check,
    // which rescans the ledger for each id. A gate is still left to bd's check.
    const force = closings.some((closing) => this.#isGate(closing)) ? [] : ['--force'];
    const args = ['close', ...force, ...(new Set(reasons).size > 1 ? reasons : reasons.slice(0, 1))];
    return this.writes.call(idsOf(closings), { args, actor });
  }

  #openAncestors(ids: readonly string[]): Bead[] {
    return this.writes.view.ancestors(ids).filter((bead) => !isClosed(bead));
  }

  /**
   * Reads the ancestors that bd may have closed by itself, and reopens those that are no mere frame. Some versions
   * close any epic with its last child, but that is for the epic's owner to decide.
   */
  async #checkAncestors(ancestors: readonly Bead[], actor: string): Promise<void> {
    const { view, mirror } = this.writes;
    const finished = ancestors.filter(({ id }) => view.standing(id)?.family === 'closed');
    if (finished.length === 0) return;
    await mirror.refresh(finished.map(({ id }) => id));
    const closed = ancestors.filter(
      (parent) => !closesItself(parent) && view.bead(parent.id)?.close_reason === 'all steps complete',
    );
    for (const [status, some] of Map.groupBy(closed, (bead) => bead.status))
      await this.writes.update(
        some.map(({ id }) => id),
        [`--status=${status}`],
        actor,
        (bead) => bead.status === status,
      );
  }
}
