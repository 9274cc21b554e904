// A client calls the ledger service's operations over a transport: within a process, through Redis, or on a run's socket.
import { FLEET_ACTOR } from '../domain/claim.ts';
import { codeOf, messageOf, RouseError, type ErrorCode } from '../support/errors.ts';
import { newId } from '../support/ids.ts';
import type { Input, OperationName, Output } from './catalog.ts';
import type { Caller } from './check-request.ts';

export type { Caller };

/** Raise it in a release that changes what an operation takes, gives or means. Release 0.1.0 stated none. */
export const PROTOCOL = 2;

/** Who the watcher and the workers are. */
export const SERVICE_CALLER = { actor: FLEET_ACTOR, service: true };

export interface Request {
  protocol: typeof PROTOCOL;
  /** Not `op`: release 0.1.0 checks no version, and would carry out a request in which it found that. */
  operation: OperationName;
  input: unknown;
  caller: Caller;
}

export interface Reply {
  protocol?: number;
  result?: unknown;
  error?: { code: ErrorCode; message: string };
}

export type Transport = (request: Request) => Promise<unknown>;

export type Client = { [Op in OperationName]: (input: Input<Op>) => Promise<Output<Op>> };

/** Give `request` only to a client that makes one call: it is the caller's own key for making that call once. */
export function createClient(
  transport: Transport,
  caller: Omit<Caller, 'request'> & { request?: string },
): Client {
  const call = (operation: OperationName) => (input: unknown) =>
    transport({
      protocol: PROTOCOL,
      operation,
      input,
      caller: { ...caller, request: caller.request ?? newId('req') },
    });
  // Without `then`, a client can be what a promise resolves to.
  return new Proxy({} as Client, { get: (_, op) => (op === 'then' ? undefined : call(op as OperationName)) });
}

/** `stated` is the version that the other side gave. Both sides word a mismatch alike. */
export function requireProtocol(
  stated: unknown,
  other: 'caller' | 'ledger service',
): asserts stated is typeof PROTOCOL {
  if (stated === PROTOCOL) return;
  const theirs = typeof stated === 'number' ? stated : 1;
  const [service, caller] = other === 'caller' ? [PROTOCOL, theirs] : [theirs, PROTOCOL];
  throw new RouseError(
    'invalid',
    `The ledger service speaks version ${service} of Rouse's protocol, and this process version ${caller}. Run the same release of Rouse on every host.`,
  );
}

export function errorReply(error: unknown): Reply {
  return { protocol: PROTOCOL, error: { code: codeOf(error), message: messageOf(error) } };
}

export async function replyOf(answer: () => Promise<unknown>): Promise<Reply> {
  try {
    return { protocol: PROTOCOL, result: await answer() };
  } catch (error) {
    return errorReply(error);
  }
}

export function resultOf({ protocol, result, error }: Reply): unknown {
  requireProtocol(protocol, 'ledger service');
  if (error) throw new RouseError(error.code, error.message);
  return result;
}
