// A line carries a request to the desk: within a process, over Redis, or over a run's socket.
import type { Operations } from '../../services/ledger/transports/local.ts';
import { codeOf, messageOf, RouseError, type ErrorCode } from '../support/errors.ts';
import { newId } from '../support/ids.ts';

export interface Caller {
  actor: string;
  /** The run whose agent is calling. Its worker sets this, never the agent. */
  run?: string;
  /** The same for every repeat of a request. */
  request: string;
  /** The caller never repeats a request, so its answer need not be kept. */
  once?: boolean;
}

export type Operation = keyof Operations;

export interface Request {
  op: Operation;
  input: unknown;
  caller: Caller;
}

export type Transport = (request: Request) => Promise<unknown>;

export type Reply = { result?: unknown; error?: { code: ErrorCode; message: string } };

export type Client = {
  [Op in Operation]: (input: Parameters<Operations[Op]>[1]) => Promise<Awaited<ReturnType<Operations[Op]>>>;
};

/** Give `request` only to a desk that makes one call: the caller's own key for making it once. */
export function createClient(
  transport: Transport,
  caller: Omit<Caller, 'request'> & { request?: string },
): Client {
  const call = (op: Operation) => (input: unknown) =>
    transport({ op, input, caller: { ...caller, request: caller.request ?? newId('req') } });
  // Without `then`, a desk can be what a promise resolves to.
  return new Proxy({} as Client, { get: (_, op) => (op === 'then' ? undefined : call(op as Operation)) });
}

export async function replyTo(transport: Transport, request: Request): Promise<Reply> {
  try {
    return { result: await transport(request) };
  } catch (error) {
    return { error: { code: codeOf(error), message: messageOf(error) } };
  }
}

export function resultOf({ result, error }: Reply): unknown {
  if (error) throw new RouseError(error.code, error.message);
  return result;
}
