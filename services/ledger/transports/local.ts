// Everything that can be asked of the books. Commands, the API, agents and workers all come through here.
import type { Caller, Transport } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import * as bd from '../operations/bd.ts';
import * as beads from '../operations/beads.ts';
import * as talk from '../operations/comments.ts';
import * as plan from '../operations/plan.ts';
import * as reading from '../operations/reading.ts';
import * as runs from '../operations/runs.ts';
import * as sessions from '../operations/sessions.ts';
import * as simulate from '../operations/simulate.ts';
import * as steering from '../operations/steering.ts';
import * as transfer from '../operations/transfer.ts';
import * as work from '../operations/work.ts';
import type { WritableStore } from '../writable-store.ts';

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

export function localTransport(store: WritableStore): Transport {
  return async ({ op, input, caller }) => {
    if (!Object.hasOwn(OPERATIONS, op))
      throw new RouseError('invalid', `This version of Rouse has no operation '${op}'.`);
    if (caller.run !== undefined && !Object.hasOwn(FOR_AGENTS, op)) {
      throw new RouseError(
        'refused',
        `An agent may work on beads, but '${op}' is for the people who run the fleet.`,
      );
    }
    return (OPERATIONS[op] as (store: WritableStore, input: unknown, caller: Caller) => unknown)(
      store,
      input,
      caller,
    );
  };
}
