// How `rouse open` finds the running API. Whoever can read the state directory may log in.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HOUR } from '../../../shared/support/time.ts';
import { makeTicket } from './tickets.ts';

const ADDRESS_FILE = 'api.json';

export interface Address {
  url: string;
  /** New at each start, so that a link which has been used stays dead after a restart. */
  loginKey: string;
}

export function readAddress(stateDir: string): Address | undefined {
  const file = join(stateDir, ADDRESS_FILE);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Address) : undefined;
}

/** Returns the function that withdraws it. */
export function publishAddress(stateDir: string, address: Address): () => void {
  const file = join(stateDir, ADDRESS_FILE);
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(address), { mode: 0o600 });
  renameSync(draft, file);
  return () => {
    if (readAddress(stateDir)?.loginKey === address.loginKey) rmSync(file);
  };
}

/** A browser sends no fragment to any server, and what stays in its history has been used up. */
export function loginLink({ url, loginKey }: Address): string {
  return `${url}/#login=${makeTicket(loginKey, 'login', HOUR)}`;
}
