import type { Problem } from '../../schemas/common.ts';

const TICKET = 'rouse-ticket';
/** A frozen server accepts a request and never answers. A write may wait for the ledger's lock, so it gets longer. */
const READ_TIMEOUT_MS = 20_000;
const WRITE_TIMEOUT_MS = 60_000;
export const NO_ANSWER = 'Rouse is not answering. Is it still running?';
const listeners = new Set<() => void>();

class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export const problemOf = (error: unknown): Problem | undefined =>
  error instanceof ApiError ? error.problem : undefined;

/** The browser's proof of its login, as a store that React can follow. */
export const ticket = {
  get: (): string | null => localStorage.getItem(TICKET),
  set: (value: string | null): void => {
    if (value === null) localStorage.removeItem(TICKET);
    else localStorage.setItem(TICKET, value);
    for (const listener of listeners) listener();
  },
  subscribe: (listener: () => void): (() => void) => {
    listeners.add(listener);
    // Another tab may log in or out.
    window.addEventListener('storage', listener);
    return () => {
      listeners.delete(listener);
      window.removeEventListener('storage', listener);
    };
  },
};

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  const held = headers.has('authorization') ? null : ticket.get();
  if (held) headers.set('authorization', `Bearer ${held}`);
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new ApiError({ code: 'unavailable', message: NO_ANSWER });
  });
  if (response.ok) return response;
  if (response.status === 401 && held === ticket.get()) ticket.set(null);
  const body = (await response.json().catch(() => ({}))) as { error?: Problem };
  throw new ApiError(
    body.error ?? { code: 'unavailable', message: `The server answered ${response.status}.` },
  );
}

export async function get<T>(path: string): Promise<T> {
  return (await (await request(path, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) })).json()) as T;
}

export async function post<T>(
  path: string,
  body: object = {},
  more: Record<string, string> = {},
): Promise<T> {
  const headers = { 'content-type': 'application/json', ...more };
  const signal = AbortSignal.timeout(WRITE_TIMEOUT_MS);
  return (await (
    await request(path, { method: 'POST', headers, body: JSON.stringify(body), signal })
  ).json()) as T;
}

/** `secret` is the token, or the code of a login link. */
export async function logIn(secret: string): Promise<void> {
  ticket.set(
    (await post<{ ticket: string }>('/api/login', {}, { authorization: `Bearer ${secret}` })).ticket,
  );
}

/** A path in which each value is escaped. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export type Query = Record<string, string | number | null | undefined>;

/** Leaves out what is empty. */
export function withQuery(base: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${base}?${new URLSearchParams(given).toString()}` : base;
}
