import { homedir } from 'node:os';
import { join } from 'node:path';
import type { RunSpec } from './runner.ts';

/** A program's folder: the one that `variable` names, or else `path` in the home folder. */
export function folderOf({ env }: RunSpec, variable: string, path: string): string {
  return env[variable] ?? join(env.HOME ?? homedir(), path);
}

/** The agent's working directory. */
export function cwdOf({ workspace, agent }: RunSpec): string {
  return join(workspace, agent.cwd ?? '');
}
