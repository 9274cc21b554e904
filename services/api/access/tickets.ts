import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

/** A ticket made for one purpose is worthless for another. */
export type Purpose = 'login' | 'browser' | 'pages';

export function isSame(given: string, secret: Buffer): boolean {
  const bytes = Buffer.from(given);
  return bytes.length === secret.length && timingSafeEqual(bytes, secret);
}

function sign(key: string, purpose: Purpose, claim: string): string {
  return `${claim}.${createHmac('sha256', key).update(`${purpose} ${claim}`).digest('base64url').slice(0, 27)}`;
}

/** Proof that its maker knew `key`, from which the key cannot be learned. */
export function makeTicket(key: string, purpose: Purpose, lifeMs: number): string {
  return sign(key, purpose, `${(Date.now() + lifeMs).toString(36)}-${randomBytes(4).toString('hex')}`);
}

/** A ticket for another purpose that expires with this one, and has the same claim. */
export function twinOf(key: string, purpose: Purpose, ticket: string): string {
  return sign(key, purpose, claimOf(ticket));
}

/** The part that tells a ticket from others, and starts with when it expires. */
export function claimOf(ticket: string): string {
  return ticket.split('.', 1).join();
}

export function hasExpired(claim: string): boolean {
  return !(Number.parseInt(claim, 36) > Date.now());
}

export function isTicket(key: string, purpose: Purpose, ticket: string): boolean {
  const claim = claimOf(ticket);
  return isSame(ticket, Buffer.from(sign(key, purpose, claim))) && !hasExpired(claim);
}
