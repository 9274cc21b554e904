import type { Input, OperationName, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller, Transport } from '../../../shared/protocol/client.ts';
import * as landing from '../landing/operations.ts';
import * as pullRequests from '../pull-requests/operations.ts';
import * as review from '../review/operations.ts';
import type { WritableStore } from '../writable-store.ts';
import * as bd from './bd.ts';
import * as beads from './beads.ts';
import * as comments from './comments.ts';
import * as conversation from './conversation.ts';
import * as plan from './plan.ts';
import * as reading from './reading.ts';
import * as report from './report.ts';
import * as runs from './runs.ts';
import * as sessions from './sessions.ts';
import * as simulate from './simulate.ts';
import * as steering from './steering.ts';
import * as transfer from './transfer.ts';
import * as work from './work.ts';
import * as workspaces from './workspaces.ts';

type Handler<In, Out> = (store: WritableStore, input: In, caller: Caller) => Out | Promise<Out>;

/** The compiler holds each handler to its operation's schemas in the catalog. */
const HANDLERS: { [Op in OperationName]: Handler<Input<Op>, Output<Op>> } = {
  ...bd,
  ...beads,
  ...comments,
  ...conversation,
  ...landing,
  ...plan,
  ...pullRequests,
  ...reading,
  ...report,
  ...review,
  ...runs,
  ...sessions,
  ...simulate,
  ...steering,
  ...transfer,
  ...work,
  ...workspaces,
};

/**
 * Calls the handlers with no check of the request. It is for a short command on its own ledger, whose calls the
 * compiler has checked and which should not have to load the catalog. All else goes through `localTransport`.
 */
export function directTransport(store: WritableStore): Transport {
  return async ({ operation, input, caller }) =>
    (HANDLERS[operation] as Handler<unknown, unknown>)(store, input, caller);
}
