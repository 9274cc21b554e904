import { hash } from 'node:crypto';

/** Random letters and digits; at most 12, the random tail of a UUID. */
function randomHex(length: number): string {
  // The global is loaded on first use, so an agent's `bd`, which makes no id, starts sooner.
  return crypto.randomUUID().slice(-length);
}

/** Ids sort by time, so that indexes grow at one end. */
export function newId(prefix: string): string {
  return `${prefix}_${Date.now().toString(36)}${randomHex(10)}`;
}

/** 48 random bits: two copies of a ledger can each add beads and be merged. */
export function newBeadId(prefix: string): string {
  return `${prefix}-${Number.parseInt(randomHex(12), 16).toString(36).padStart(10, '0')}`;
}

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}
