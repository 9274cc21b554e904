// What this process knows of its host, which is the same for every sandbox that it starts.
import { dirname } from 'node:path';
import { findPaths, type Paths } from '../../../shared/config/paths.ts';
import { loadSettings, type Settings } from '../../../shared/config/settings.ts';
import type { Boundary } from '../../../shared/domain/schemas/fleet.ts';
import { compileCaches } from './compiled-code.ts';
import { hasLandlock } from './landlock.ts';

export interface Host extends Pick<Settings, 'redisUrl'> {
  /** Rouse runs in a container that has been declared to be the boundary, and so starts no sandbox. */
  isContainer: boolean;
  /** The user's project. */
  personal: string[];
  /** Rouse's state, the ledger, its file of keys, its compiled code, Redis's socket and all workspaces. */
  secret: string[];
}

let paths: Paths | undefined;
let host: Host | undefined;

function describe({ stateDir, beadsDir, keysFile }: Paths): Host {
  const { redisUrl, workDir, boundary } = loadSettings();
  const kept = [stateDir, ...(beadsDir ? [beadsDir] : [])];
  return {
    redisUrl,
    isContainer: boundary === 'container',
    personal: kept.filter((dir) => /\/\.(?:rouse|beads)$/.test(dir)).map(dirname),
    secret: [
      ...kept,
      workDir,
      ...compileCaches(),
      ...(keysFile ? [keysFile] : []),
      ...(redisUrl?.startsWith('/') ? [redisUrl] : []),
    ],
  };
}

/** A command that takes `--state-dir` calls this before it starts a program. */
export function hideFromSandboxes(found: Paths): void {
  [paths, host] = [found, undefined];
}

export function thisHost(): Host {
  return (host ??= describe(paths ?? findPaths()));
}

export function boundaryOfHost(): Boundary {
  if (thisHost().isContainer) return 'container';
  if (process.platform === 'darwin') return 'seatbelt';
  return hasLandlock() ? 'landlock' : 'bubblewrap';
}
