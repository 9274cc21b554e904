// Sends to a receiver that has an address. No error quotes the address or the answer's body, which may repeat it.
import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { fetch } from 'undici';
import type { Receiver } from '../../shared/config/notify-fields.ts';
import { setting } from '../../shared/config/paths.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import { proxyDispatcher } from '../../shared/support/proxy.ts';
import { SECOND } from '../../shared/support/time.ts';
import { DeliveryError, Refusal, type Send } from './delivery.ts';
import { FORMATS } from './formats.ts';

/** Bad Request, Content Too Large and Unprocessable Content. */
const REFUSING_STATUSES = new Set([400, 413, 422]);

function required(variable: string): string {
  const value = setting(variable);
  if (!value) throw new RouseError('invalid', `${variable} is not set.`);
  return value;
}

function addressOf({ url = '', urlEnv }: Receiver): URL {
  const text = urlEnv ? required(urlEnv) : url;
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new RouseError('invalid', `${urlEnv} must hold an http or https address.`);
}

function authorizationOf({ username, password }: URL, { tokenEnv }: Receiver): string | undefined {
  if (tokenEnv) {
    const token = required(tokenEnv);
    if (/^[!-~]+$/.test(token)) return `Bearer ${token}`;
    throw new RouseError('invalid', `${tokenEnv} must hold a token, with no spaces or special characters.`);
  }
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`;
}

/** `Retry-After` holds a number of seconds, or a date. */
function waitAskedBy(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  return Number(retryAfter) * SECOND || Date.parse(retryAfter) - Date.now() || undefined;
}

export function posterFor(receiver: Receiver): Send {
  const { format = 'webhook', secretEnv } = receiver;
  const address = addressOf(receiver);
  const authorization = authorizationOf(address, receiver);
  Object.assign(address, { username: '', password: '' });
  const postOf = FORMATS[format](address, receiver, secretEnv && required(secretEnv));
  const dispatcher = proxyDispatcher();

  return async (notification, signal) => {
    const { url, headers, body } = postOf(notification);
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'user-agent': 'rouse',
        ...headers,
        ...(authorization && { authorization }),
      },
      body,
      // A redirect would take the message to an address that the user never named, or turn the POST into a GET.
      redirect: 'manual',
      dispatcher,
      signal,
    }).catch((error: Error) => {
      const { code } = Object(error.cause) as NodeJS.ErrnoException;
      throw new DeliveryError(`It cannot be reached (${code ?? messageOf(error.cause ?? error)}).`);
    });
    await response.body?.cancel().catch(() => undefined);
    if (response.ok) return;
    const status = [response.status, STATUS_CODES[response.status]].filter(Boolean).join(' ');
    const waitMs = waitAskedBy(response.headers.get('retry-after'));
    const Failure = waitMs === undefined && REFUSING_STATUSES.has(response.status) ? Refusal : DeliveryError;
    throw new Failure(`It answered ${status}.`, waitMs);
  };
}
