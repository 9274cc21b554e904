import type { Team } from '../../../shared/config/agent-map.ts';
import { isOurs } from '../../../shared/domain/claim.ts';
import type { BeadRun } from '../../../shared/domain/run.ts';
import { answeredSince } from '../../../shared/domain/thread.ts';
import type { Records } from '../../../shared/store/store.ts';
import type { Aftermath } from './outcome.ts';

const GONE: Aftermath = {
  ours: false,
  blocked: false,
  children: 'none',
  asking: false,
  answered: false,
  relabelled: false,
};

function callsForAnotherRole(team: Team, { role, claim }: BeadRun, labels: string[]): boolean {
  const earlier = claim.before.labels;
  if (labels.length === earlier.length && labels.every((label) => earlier.includes(label))) return false;
  const rolesOf = (some: string[]): string[] => team.route({ labels: some }).map((agent) => agent.role);
  const [before, now] = [rolesOf(earlier), rolesOf(labels)];
  return (
    now.some((other) => other !== role && !before.includes(other)) ||
    (before.includes(role) && !now.includes(role))
  );
}

export function aftermathOf({ view }: Records, team: Team | undefined, run: BeadRun): Aftermath {
  const standing = view.standing(run.beadId);
  if (!standing) return GONE;
  const { bead, held, family, asking, comments } = standing;
  const seen = run.claim.before.comments;
  return {
    ours: isOurs(bead, run.claim),
    blocked: Boolean(held),
    children: family === 'closed' && run.claim.before.split ? 'none' : family,
    asking: Boolean(asking),
    answered: comments > seen && answeredSince(view.thread(bead.id), seen),
    relabelled: team !== undefined && callsForAnotherRole(team, run, bead.labels ?? []),
  };
}
