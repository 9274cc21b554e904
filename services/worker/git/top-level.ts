import { Git } from './git.ts';

/** The root of the work tree that holds `dir`. Undefined outside one, or without git. */
export async function topLevel(dir: string): Promise<string | undefined> {
  return Git.in(dir).text(['rev-parse', '--show-toplevel']).catch(() => undefined);
}
