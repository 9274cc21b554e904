// What Rouse knows of particular ACP agents. Any other works with the protocol's own means.
import { join } from 'node:path';
import { acpProgramOf } from '../../../shared/domain/runner-kinds.ts';
import { folderOf } from './folders.ts';
import type { ProgramPaths, RunSpec } from './runner.ts';

export interface AcpProgram {
  env?: Record<string, string>;
  paths: ProgramPaths;
  /** What the agent did in a turn stays in its history when that turn is cancelled, so a note may interrupt it. */
  keepsCancelledTurn?: boolean;
}

function gemini(spec: RunSpec): AcpProgram {
  const dir = join(folderOf(spec, 'GEMINI_CLI_HOME', ''), '.gemini');
  return {
    // A terminal would wrap commands' output at 80 columns, and a secret that is wrapped cannot be masked.
    env: { GEMINI_PTY_INFO: 'child_process' },
    paths: {
      read: [dir],
      write: ['tmp', 'history', 'projects.json', 'oauth_creds.json'].map((name) => join(dir, name)),
    },
  };
}

function opencode(spec: RunSpec): AcpProgram {
  const own = (variable: string, path: string): string => join(folderOf(spec, variable, path), 'opencode');
  return {
    env: spec.conversationDir ? { OPENCODE_DB: join(spec.conversationDir, 'opencode.db') } : {},
    paths: {
      read: [own('XDG_CONFIG_HOME', '.config')],
      write: [
        own('XDG_DATA_HOME', '.local/share'),
        own('XDG_STATE_HOME', '.local/state'),
        own('XDG_CACHE_HOME', '.cache'),
      ],
    },
    keepsCancelledTurn: true,
  };
}

export function acpProgram(spec: RunSpec): AcpProgram {
  const name = acpProgramOf(spec.agent);
  return name ? { gemini, opencode }[name](spec) : { paths: { read: [], write: [] } };
}
