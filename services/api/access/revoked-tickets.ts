import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasExpired } from './tickets.ts';

export const REVOKED_DIR = 'logged-out';

/** The tickets of browsers that have logged out: an empty file for each, so that every API sees them, also after a restart. */
export class RevokedTickets {
  readonly #dir: string;

  constructor(stateDir: string) {
    this.#dir = join(stateDir, REVOKED_DIR);
  }

  /** A claim names a file, so give only that of a ticket whose signature has been checked. */
  has(claim: string): boolean {
    return existsSync(join(this.#dir, claim));
  }

  add(claim: string): void {
    mkdirSync(this.#dir, { recursive: true });
    for (const old of readdirSync(this.#dir).filter(hasExpired))
      rmSync(join(this.#dir, old), { force: true });
    writeFileSync(join(this.#dir, claim), '');
  }
}
