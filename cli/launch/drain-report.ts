import type { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { Outcome } from '../../shared/domain/run.ts';
import type { Spend } from '../../shared/domain/schemas/fleet.ts';
import { spendText, sumOf, without } from '../../shared/domain/spend.ts';
import { parkedOf } from '../../shared/reports/inbox.ts';
import { describePullRequest } from '../../shared/reports/pull-requests.ts';
import { reviewsOf } from '../../shared/reports/reviews.ts';
import { statusOf } from '../../shared/reports/status.ts';
import type { Store } from '../../shared/store/store.ts';
import { headline, oneLine, plural, shellWord } from '../../shared/support/text.ts';
import { iso, SECOND } from '../../shared/support/time.ts';
import { describeQueue } from '../output/landing.ts';
import { print, printJson, printMessage } from '../output/print.ts';

const PROGRESS_MS = 2 * SECOND;
const LISTED = 20;

/** What one drain has done: the difference between the store now and at its start. */
export class DrainReport {
  readonly #startedAt = Date.now();
  /** The runs whose work was waiting to land. */
  readonly #submittedBefore: Set<string>;
  /** A run is counted where its agent ended, even if its work gets its outcome days later. */
  readonly #countedSince: number;
  readonly #totalsBefore: Map<Outcome, Spend>;
  readonly #spentBefore: Spend;
  readonly #parkedBefore: Set<string>;
  #shown = { at: performance.now(), line: '' };

  constructor(
    private readonly store: Store,
    private readonly liveMap: LiveAgentMap,
  ) {
    this.#submittedBefore = this.#submitted();
    const ends = [...this.#submittedBefore].flatMap((id) => store.runs.get(id)?.finishedAt ?? []);
    this.#countedSince = Math.min(this.#startedAt, ...ends.map(Date.parse));
    this.#totalsBefore = this.#totals();
    this.#spentBefore = this.#spent();
    this.#parkedBefore = new Set(parkedOf(store).map(({ beadId }) => beadId));
  }

  showProgress(): void {
    if (!process.stderr.isTTY || performance.now() - this.#shown.at < PROGRESS_MS) return;
    const { view } = this.store;
    const done = this.#runs().done ?? 0;
    const line = `${done} done, ${view.count('claimed')} claimed, ${view.count('ready')} ready, ${view.count('blocked')} blocked`;
    if (line !== this.#shown.line) printMessage(line);
    this.#shown = { at: performance.now(), line };
  }

  /** `still` says that it ended because nothing could move. Sets the exit status. */
  print({ json, still }: { json?: boolean; still: boolean }): void {
    const { counts, roles, landing, pullRequests, unrouted, questions, notices } = statusOf(
      this.store,
      this.liveMap.current,
    );
    const runs = this.#runs();
    const spend = without(this.#spent(), this.#spentBefore);
    const used = spendText(spend);
    const parked = parkedOf(this.store).filter(({ beadId }) => !this.#parkedBefore.has(beadId));
    const reviews = reviewsOf(this.store);
    const paused = roles.flatMap(({ role, pause }) => (pause ? [{ role, ...pause }] : []));
    const seconds = (Date.now() - this.#startedAt) / SECOND;
    const ok =
      still &&
      parked.length === 0 &&
      paused.length === 0 &&
      pullRequests.every(({ problem }) => !problem) &&
      landing.every(({ submissions }) => submissions === 0);
    const news = notices.filter(({ at }) => at >= iso(this.#startedAt));
    if (!ok) process.exitCode = 1;
    if (json)
      return printJson({
        ok,
        seconds,
        runs,
        spend,
        counts,
        parked,
        paused,
        landing,
        pullRequests,
        unrouted,
        questions,
        reviews,
        notices: news,
      });

    const outcomes = Object.entries(runs).map(([outcome, count]) => `${count} ${outcome}`);
    const lines = [
      `${still ? 'Drained in' : 'Stopped after'} ${seconds.toFixed(1)} s. Runs: ${outcomes.join(', ') || 'none'}.`,
      used && `Used: ${used}.`,
      `Left: ${counts.ready} ready, ${counts.claimed} claimed, ${counts.blocked} blocked.`,
      ...parked.slice(0, LISTED).map(({ beadId, reason }) => `Parked ${beadId}: ${headline(reason)}`),
      parked.length > LISTED && `${parked.length - LISTED} more are parked.`,
      ...paused.map(({ role, reason }) => `${role} is paused: ${oneLine(reason)}`),
      ...landing.map((queue) => describeQueue(paused.length > 0 ? { ...queue, problem: undefined } : queue)),
      ...pullRequests.map(describePullRequest),
      ...reviews
        .slice(0, LISTED)
        .map(({ beadId, reason }) => `To review: rouse diff ${shellWord(beadId)}. ${oneLine(reason)}`),
      reviews.length > LISTED && `${reviews.length - LISTED} more wait for a review. See 'rouse reviews'.`,
      ...news.map(({ beadId, message }) => `${beadId}: ${message}`),
      unrouted > 0 && `The map has no agent for ${plural(unrouted, 'ready bead')}. See 'rouse inbox'.`,
      questions > 0 && `Waiting for your answer: ${plural(questions, 'bead')}. See 'rouse questions'.`,
    ];
    print(lines.filter(Boolean).join('\n'));
  }

  /** The runs that got their present outcome during this drain. */
  #runs(): Partial<Record<Outcome, number>> {
    const added = new Map<Outcome, number>();
    for (const [outcome, { runs }] of this.#totals())
      added.set(outcome, runs - (this.#totalsBefore.get(outcome)?.runs ?? 0));
    // Runs also leave this outcome, so the change in its total would fall short.
    added.set('submitted', this.#submitted().difference(this.#submittedBefore).size);
    return Object.fromEntries([...added].filter(([, count]) => count > 0));
  }

  #spent(): Spend {
    return sumOf(this.store.activity.totalsByOutcome(this.#startedAt).values());
  }

  #totals(): Map<Outcome, Spend> {
    return this.store.activity.totalsByOutcome(this.#countedSince);
  }

  #submitted(): Set<string> {
    return new Set(this.store.mergeQueues.submissions().map(({ runId }) => runId));
  }
}
