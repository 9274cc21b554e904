import type { Books } from '../books/books.ts';
import type { Agent } from '../team/entry.ts';
import type { Team } from '../team/team.ts';
import { needsTending } from './tend.ts';
import { agentsToWake, changesSince } from './wakes.ts';

/** Whether the fleet will do anything more without a person, as far as the view shows. */
export function canMove(books: Books, team: Team): boolean {
  if (books.runs.anyOpen() || needsTending(books)) return true;
  const pauses = books.roles.pauses(team);
  const anyWorks = (agents: Agent[]): boolean => agents.some(({ role }) => !pauses.has(role));
  const backingOff = books.progress
    .held('backoff', `b.state = 'ready'`)
    .flatMap(({ beadId }) => books.view.bead(beadId) ?? []);
  return (
    backingOff.some((bead) => anyWorks(team.route(bead))) ||
    changesSince(books).candidates.some((bead) => anyWorks(agentsToWake(team, bead)))
  );
}
