// A browser sends a host's cookies to all its ports, such as that of a server which an agent has started.
// So the dashboard holds a bearer ticket, which only its own origin can read, and the cookie opens
// nothing but the read-only pages that a browser reaches by a plain link.
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyRequest, onRequestHookHandler } from 'fastify';
import { sha256 } from '../../../shared/support/ids.ts';
import { DAY, SECOND } from '../../../shared/support/time.ts';
import { sendError } from '../errors.ts';
import { RevokedTickets } from './revoked-tickets.ts';
import { claimOf, isSame, isTicket, makeTicket, twinOf, type Purpose } from './tickets.ts';

/** `visit`: public for a browser that asks for a page. */
type Access = 'public' | 'login' | 'visit';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** A route that does not say needs the token. */
    access?: Access;
  }
}

export const DOCS_PATH = '/docs';
export const JOBS_PATH = '/jobs';
const PAGES = [DOCS_PATH, JOBS_PATH];
const BROWSER_LIFE_MS = 30 * DAY;

const NO_TOKEN = `Send the token as 'Authorization: Bearer TOKEN', or log a browser in with the link from 'rouse open'.`;
const NO_LOGIN = `This is not the token, or the link has been used or has expired. 'rouse open' prints a new link.`;

/** Whether a person has opened this address in a browser, and so should get a page and never JSON. */
export function isVisit({ method, url, headers: { accept = '' } }: FastifyRequest): boolean {
  return method === 'GET' && accept.includes('text/html') && !/^\/(?:api|assets)\//.test(url);
}

function isPage({ method, routeOptions: { url = '' } }: FastifyRequest): boolean {
  return method === 'GET' && PAGES.some((path) => url.startsWith(path));
}

function bearerOf({ headers: { authorization = '' } }: FastifyRequest): string {
  return /^bearer +(.+)$/i.exec(authorization)?.[1] ?? '';
}

/** Decides who may use which route. */
export class Guard {
  readonly #tokenBytes: Buffer;
  readonly #cookieName: string;
  readonly #revoked: RevokedTickets;
  readonly #usedLinks = new Set<string>();

  constructor(
    private readonly token: string,
    private readonly loginKey: string,
    project: string,
    stateDir: string,
  ) {
    this.#revoked = new RevokedTickets(stateDir);
    this.#tokenBytes = Buffer.from(token);
    this.#cookieName = `rouse_${sha256(project).slice(0, 8)}`;
  }

  readonly check: onRequestHookHandler = (request, reply, done) => {
    const { access } = request.routeOptions.config;
    if (access === 'public' || (access === 'visit' && isVisit(request)) || this.#admits(request, access))
      return done();
    // The dashboard logs the browser in, and sends it back.
    if (isPage(request) && isVisit(request))
      return void reply.redirect(`/?${new URLSearchParams({ next: request.url }).toString()}`);
    reply.header('www-authenticate', 'Bearer');
    sendError(reply, { code: 'unauthorized', message: access === 'login' ? NO_LOGIN : NO_TOKEN });
  };

  /** Whether the request holds the token, or a ticket that is still good. An answer that lasts must ask again. */
  hasAccess(request: FastifyRequest): boolean {
    const bearer = bearerOf(request);
    return isSame(bearer, this.#tokenBytes) || this.#isValid('browser', bearer);
  }

  /** What a browser gets for logging in. A change of token ends both. One that has a ticket keeps it, and gets its cookies again. */
  logIn(request: FastifyRequest): { ticket: string; cookies: string[] } {
    const bearer = bearerOf(request);
    const ticket = this.#isValid('browser', bearer)
      ? bearer
      : makeTicket(this.token, 'browser', BROWSER_LIFE_MS);
    return { ticket, cookies: this.#cookies(twinOf(this.token, 'pages', ticket), BROWSER_LIFE_MS) };
  }

  /** Ends the request's ticket, also for any copy of it. Returns the cookies that clear the browser's. */
  logOut(request: FastifyRequest): string[] {
    const bearer = bearerOf(request);
    if (this.#isValid('browser', bearer)) this.#revoked.add(claimOf(bearer));
    return this.#cookies('', 0);
  }

  #cookies(pass: string, lifeMs: number): string[] {
    const terms = { httpOnly: true, sameSite: 'strict', maxAge: lifeMs / SECOND } as const;
    return PAGES.map((path) => stringifySetCookie({ name: this.#cookieName, value: pass, ...terms, path }));
  }

  #isValid(purpose: Purpose, ticket: string): boolean {
    return isTicket(this.token, purpose, ticket) && !this.#revoked.has(claimOf(ticket));
  }

  #admits(request: FastifyRequest, access: Access | undefined): boolean {
    if (this.hasAccess(request)) return true;
    if (access === 'login') return this.#redeem(bearerOf(request));
    return (
      isPage(request) &&
      this.#isValid('pages', parseCookie(request.headers.cookie ?? '')[this.#cookieName] ?? '')
    );
  }

  #redeem(link: string): boolean {
    if (this.#usedLinks.has(link) || !isTicket(this.loginKey, 'login', link)) return false;
    this.#usedLinks.add(link);
    return true;
  }
}
