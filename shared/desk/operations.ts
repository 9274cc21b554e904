// Everything that can be asked of the books. Commands, the API, agents and workers all come through here.
import type { Books } from '../books/books.ts';
import { RouseError } from '../support/errors.ts';
import * as bd from './bd.ts';
import * as beads from './beads.ts';
import type { Caller, Line } from './line.ts';
import * as plan from './plan.ts';
import * as reading from './reading.ts';
import * as runs from './runs.ts';
import * as sessions from './sessions.ts';
import * as simulate from './simulate.ts';
import * as steering from './steering.ts';
import * as talk from './talk.ts';
import * as transfer from './transfer.ts';
import * as work from './work.ts';

const FOR_AGENTS = { ...reading, ...beads, ...talk, ...bd };
const OPERATIONS = {
  ...FOR_AGENTS,
  ...simulate,
  ...plan,
  ...transfer,
  ...runs,
  ...sessions,
  ...steering,
  ...work,
};

export type Operations = typeof OPERATIONS;

export function localLine(books: Books): Line {
  return async ({ op, input, caller }) => {
    if (!Object.hasOwn(OPERATIONS, op))
      throw new RouseError('invalid', `This version of Rouse has no operation '${op}'.`);
    if (caller.run !== undefined && !Object.hasOwn(FOR_AGENTS, op)) {
      throw new RouseError(
        'refused',
        `An agent may work on beads, but '${op}' is for the people who run the fleet.`,
      );
    }
    return (OPERATIONS[op] as (books: Books, input: unknown, caller: Caller) => unknown)(
      books,
      input,
      caller,
    );
  };
}
