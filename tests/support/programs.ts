import { delimiter } from 'node:path';
import which from 'which';

/** The full path of the first of `names` that is installed. */
export function findProgram(...names: string[]): string | undefined {
  // Debian puts servers in /usr/sbin, which only root has on PATH.
  const path = [process.env.PATH, '/usr/sbin'].join(delimiter);
  return names.map((name) => which.sync(name, { path, nothrow: true })).find((found) => found !== null);
}
