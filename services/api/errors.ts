import type { FastifyError, FastifyReply } from 'fastify';
import { RouseError } from '../../shared/support/errors.ts';
import type { Log } from '../../shared/support/log.ts';
import { oneLine } from '../../shared/support/text.ts';
import type { Problem } from './schemas/common.ts';

export const MAX_BODY_MIB = 8;

const STATUS: Record<Problem['code'], number> = {
  invalid: 400,
  unauthorized: 401,
  refused: 403,
  not_found: 404,
  conflict: 409,
  superseded: 409,
  too_large: 413,
  internal: 500,
  unavailable: 503,
};

/** A refusal with more to say than its code and message. */
export class ProblemError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function sendError(reply: FastifyReply, error: Problem, status = STATUS[error.code]): void {
  void reply.code(status).type('application/json; charset=utf-8').send(JSON.stringify({ error }));
}

function invalidField({ validation = [], validationContext = 'body' }: FastifyError): Problem {
  const { instancePath = '', message = '', params = {} } = validation[0] ?? {};
  const unknownKeys = Array.isArray(params.keys) ? params.keys.slice(0, 1) : [];
  const path = [...instancePath.split('/').filter(Boolean), ...unknownKeys.map(String)];
  const field = oneLine(path.join('.')) || validationContext;
  return { code: 'invalid', message: `${field}: ${oneLine(message, 300)}`, field };
}

/** Gives every error the one shape. The text of an unforeseen one goes only to the log. */
export function answerError(error: FastifyError, reply: FastifyReply, log: Log): void {
  const { statusCode = 500, message } = error;
  if (error instanceof RouseError) return sendError(reply, { code: error.code, message });
  if (error instanceof ProblemError) return sendError(reply, error.problem);
  if (error.validation) return sendError(reply, invalidField(error));
  if (statusCode === 413) {
    // Closing would break the pipe of a client that is still sending, and it would never see why.
    reply.removeHeader('connection');
    const limit = `body: It may be at most ${MAX_BODY_MIB} MiB`;
    return sendError(reply, { code: 'too_large', message: limit, field: 'body' });
  }
  if (statusCode === 415) {
    const type = 'content-type: It must be application/json';
    return sendError(reply, { code: 'invalid', message: type, field: 'content-type' }, statusCode);
  }
  if (statusCode < 500) {
    const field = String(error.code).startsWith('FST_ERR_CTP') ? 'body' : undefined;
    return sendError(reply, { code: 'invalid', message: oneLine(message, 300), field }, statusCode);
  }
  log.error({ err: error }, `${reply.request.method} ${reply.request.routeOptions.url ?? ''}: ${message}`);
  sendError(reply, { code: 'internal', message: `The API failed to answer. Its log says why.` });
}
