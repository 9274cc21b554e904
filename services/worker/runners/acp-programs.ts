// What Rouse knows of particular ACP agents. Any other works with the protocol's own means.
import { join } from 'node:path';
import { acpProgramOf } from '../../../shared/domain/runner-kinds.ts';
import type { RunSpec } from './runner.ts';

export interface AcpProgram {
  env?: Record<string, string>;
  /** What the agent did in a turn stays in its history when that turn is cancelled, so a note may interrupt it. */
  keepsCancelledTurn?: boolean;
}

function gemini(): AcpProgram {
  return {
    // A terminal would wrap commands' output at 80 columns, and a secret that is wrapped cannot be masked.
    env: { GEMINI_PTY_INFO: 'child_process' },
  };
}

function opencode(spec: RunSpec): AcpProgram {
  return {
    env: spec.conversationDir ? { OPENCODE_DB: join(spec.conversationDir, 'opencode.db') } : {},
    keepsCancelledTurn: true,
  };
}

export function acpProgram(spec: RunSpec): AcpProgram {
  const name = acpProgramOf(spec.agent);
  return name ? { gemini, opencode }[name](spec) : {};
}
