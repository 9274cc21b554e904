// A browser sends a host's cookies to all its ports, such as that of a server which an agent has started.
// So the dashboard holds a bearer ticket, which only its own origin can read, and the cookie opens
// nothing but the read-only pages that a browser reaches by a plain link.
import { parse, serialize } from 'cookie';
import type { FastifyRequest, onRequestHookHandler } from 'fastify';
import { sha256 } from '../../../shared/support/ids.ts';
import { DAY, SECOND } from '../../../shared/support/time.ts';
import { sendError } from '../errors.ts';
import { isSame, isTicket, makeTicket } from './tickets.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** A route that does not say needs the token. */
    access?: 'public' | 'login';
  }
}

export const DOCS_PATH = '/docs';
export const JOBS_PATH = '/jobs';
const PAGES = [DOCS_PATH, JOBS_PATH];
const BROWSER_LIFE_MS = 30 * DAY;

const NO_TOKEN = `Send the token as 'Authorization: Bearer TOKEN', or log a browser in with the link from 'rouse open'.`;
const NO_LOGIN = `This is not the token, or the link has been used or has expired. 'rouse open' prints a new link.`;

/** Decides who may use which route. */
export class Guard {
  readonly #tokenBytes: Buffer;
  readonly #cookieName: string;
  readonly #usedLinks = new Set<string>();

  constructor(
    private readonly token: string,
    private readonly loginKey: string,
    project: string,
  ) {
    this.#tokenBytes = Buffer.from(token);
    this.#cookieName = `rouse_${sha256(project).slice(0, 8)}`;
  }

  readonly check: onRequestHookHandler = (request, reply, done) => {
    const { access } = request.routeOptions.config;
    if (access === 'public' || this.#admits(request, access)) return done();
    reply.header('www-authenticate', 'Bearer');
    sendError(reply, { code: 'unauthorized', message: access === 'login' ? NO_LOGIN : NO_TOKEN });
  };

  /** What a browser gets for logging in. A change of token ends both. */
  welcome(): { ticket: string; cookies: string[] } {
    const pass = makeTicket(this.token, 'pages', BROWSER_LIFE_MS);
    const terms = { httpOnly: true, sameSite: 'strict', maxAge: BROWSER_LIFE_MS / SECOND } as const;
    return {
      ticket: makeTicket(this.token, 'browser', BROWSER_LIFE_MS),
      cookies: PAGES.map((path) => serialize(this.#cookieName, pass, { ...terms, path })),
    };
  }

  #admits(request: FastifyRequest, access: 'login' | undefined): boolean {
    const { authorization = '', cookie = '' } = request.headers;
    const bearer = /^bearer +(.+)$/i.exec(authorization)?.[1] ?? '';
    if (isSame(bearer, this.#tokenBytes)) return true;
    if (access === 'login') return this.#redeem(bearer);
    if (isTicket(this.token, 'browser', bearer)) return true;
    const isPage =
      request.method === 'GET' && PAGES.some((path) => request.routeOptions.url?.startsWith(path));
    return isPage && isTicket(this.token, 'pages', parse(cookie)[this.#cookieName] ?? '');
  }

  #redeem(link: string): boolean {
    if (this.#usedLinks.has(link) || !isTicket(this.loginKey, 'login', link)) return false;
    this.#usedLinks.add(link);
    return true;
  }
}
