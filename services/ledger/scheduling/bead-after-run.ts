import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { isOurs } from '../../../shared/domain/claim.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import { answeredSince } from '../../../shared/domain/thread.ts';
import type { Store } from '../../../shared/store/store.ts';
import { unseenNews } from './news.ts';
import { UNCHANGED, type BeadAfterRun } from './outcome.ts';

function callsForAnotherRole(agentMap: AgentMap, { role, claim }: BeadRun, labels: string[]): boolean {
  const earlier = claim.before.labels;
  if (labels.length === earlier.length && labels.every((label) => earlier.includes(label))) return false;
  const rolesOf = (some: string[]): string[] => agentMap.route({ labels: some }).map((agent) => agent.role);
  const [before, now] = [rolesOf(earlier), rolesOf(labels)];
  return (
    now.some((other) => other !== role && !before.includes(other)) ||
    (before.includes(role) && !now.includes(role))
  );
}

export function beadAfterRun(store: Store, agentMap: AgentMap | undefined, run: BeadRun): BeadAfterRun {
  const { view } = store;
  const standing = view.standing(run.beadId);
  if (!standing) return { ...UNCHANGED, ours: false };
  const { bead, held, family, asking, comments } = standing;
  const seen = run.claim.before.comments;
  return {
    ours: isOurs(bead, run.claim),
    blocked: Boolean(held),
    children: family === 'closed' && run.claim.before.split ? 'none' : family,
    asking: Boolean(asking),
    answered: comments > seen && answeredSince(view.thread(bead.id), seen),
    relabelled: agentMap !== undefined && callsForAnotherRole(agentMap, run, bead.labels ?? []),
    unseen: unseenNews(store, run) !== undefined,
  };
}
