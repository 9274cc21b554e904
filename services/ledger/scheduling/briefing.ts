import { parentOf, prerequisitesOf, stampOf, type Bead } from '../../../shared/domain/bead.ts';
import { isWorkFile, type BeadRun } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { Briefing, Related } from '../../../shared/protocol/grant.ts';
import { PullRequests } from '../../../shared/store/pull-requests.ts';
import type { Store } from '../../../shared/store/store.ts';
import { unique } from '../../../shared/support/lists.ts';
import { clip } from '../../../shared/support/text.ts';
import { prime } from '../memory/prime.ts';
import { boundedThread, historyFor } from './history.ts';
import { digestsOf } from './news.ts';

const MAX_RELATED = 50;
const MAX_EARLIER_RUNS = 20;
const MAX_RELATED_TEXT = 4000;

function earlierWorkOn({ runs }: Store, beadId: string): Briefing['earlierWork'] {
  const earlier = runs.list({ beadId, limit: MAX_EARLIER_RUNS });
  const reverted = earlier.flatMap(({ outcome, reverts }) => (outcome === 'reverted' ? reverts?.runIds : []));
  return earlier.flatMap(({ id, work, landing }) => {
    if (!work || work.commit === work.base) return [];
    const hasLanded = landing?.mergedAs ?? (landing?.commit && !reverted.includes(id));
    return { commit: work.commit, base: hasLanded ? work.commit : work.base };
  });
}

/** Also notes on the run that its agent has seen the bead as it is now. */
export function briefingFor(store: Store, run: BeadRun, bead: Bead): Briefing {
  const { view, runs, progress } = store;
  const { lastFailure, filesFrom } = progress.get(bead.id);
  const relate = (relation: Related['relation'], id: string | undefined): Related[] => {
    const other = id === undefined ? undefined : view.bead(id);
    const text = relation === 'parent' ? other?.description : other?.close_reason;
    return other
      ? [{ id: other.id, title: other.title, relation, text: clip(text ?? '', MAX_RELATED_TEXT) }]
      : [];
  };
  const maker = runs.get(stampOf(bead, 'origin') ?? '')?.beadId;
  const pull = new PullRequests(store.db).get(bead.id);
  const reviewed = runs.get(run.claim.reviews ?? '');
  const comments = view.standing(bead.id)?.comments ?? 0;
  const thread = boundedThread(store, bead.id, comments);
  // With no agent, nothing more is seen than in the run before.
  const earlier = run.checkpoint ? runs.list({ beadId: bead.id, limit: 2 })[1]?.seen : undefined;
  runs.amend(run.id, { seen: earlier ?? { comments, texts: isModel(run) ? digestsOf(bead) : {} } });
  return {
    bead,
    thread,
    commentsLeftOut: Math.max(0, comments - thread.length),
    ...historyFor(store, run),
    related: [
      ...relate('parent', parentOf(bead)),
      ...relate('origin', maker === parentOf(bead) ? undefined : maker),
      ...unique(prerequisitesOf(bead))
        .slice(0, MAX_RELATED)
        .flatMap((id) => relate('blocker', id)),
    ],
    prime: prime(store, { actor: run.claim.actor, except: bead.id }).text,
    ledgerDir: store.source.dir,
    attempt: run.attempt,
    lastFailure,
    files: runs.get(filesFrom ?? '')?.artifacts.filter(isWorkFile) ?? [],
    pullRequest: pull && { branch: pull.branch, pushed: pull.pushed },
    checkOnly: run.checkpoint,
    reviewing:
      reviewed?.beadId && reviewed.work
        ? { beadId: reviewed.beadId, commit: reviewed.work.commit }
        : undefined,
    earlierWork: earlierWorkOn(store, bead.id),
  };
}
