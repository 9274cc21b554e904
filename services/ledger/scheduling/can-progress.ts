import type { Team } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { agentsToWake, allCandidates } from '../../../shared/store/startable.ts';
import type { Books } from '../writable-store.ts';
import { needsTending } from './follow-ups.ts';

/** Whether the fleet will do anything more without a person, as far as the view shows. */
export function canMove(books: Books, team: Team): boolean {
  if (books.runs.anyOpen() || needsTending(books)) return true;
  const pauses = books.roles.pauses(team);
  const anyWorks = (agents: Agent[]): boolean => agents.some(({ role }) => !pauses.has(role));
  const backingOff = books.progress
    .held('backoff', `b.state = 'ready'`)
    .flatMap(({ beadId }) => books.view.bead(beadId) ?? []);
  if (backingOff.some((bead) => anyWorks(team.route(bead)))) return true;
  for (const bead of allCandidates(books)) if (anyWorks(agentsToWake(team, bead))) return true;
  return false;
}
