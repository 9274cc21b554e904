import { delimiter, join } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import { baseEnvironment } from '../process/environment.ts';
import type { RunSpec } from '../runners/runner.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { conversationFolder } from './conversation-folders.ts';

/** Pure, so that a dry run can show what would be launched. */
export function specFor(
  agent: Agent,
  { runId, beadId }: Pick<RunSpec, 'runId' | 'beadId'>,
  { dir, scratch, binDir, workDir }: Pick<Workspace, 'dir' | 'scratch' | 'binDir'> & { workDir?: string },
): RunSpec<Agent> {
  const promptFile = join(scratch, 'prompt.md');
  const base = baseEnvironment(agent);
  const env = {
    ...base,
    PATH: [binDir, base.PATH ?? '/usr/bin:/bin'].join(delimiter),
    ROUSE_BEAD_ID: beadId,
    ROUSE_RUN_ID: runId,
    ROUSE_PROMPT_FILE: promptFile,
    BD_ACTOR: agent.actor,
    BEADS_ACTOR: agent.actor,
  };
  return {
    agent,
    runId,
    beadId,
    workspace: dir,
    scratch,
    binDir,
    promptFile,
    timeoutSeconds: agent.timeoutSeconds,
    env,
    conversationDir: workDir && isModel(agent) ? conversationFolder(workDir, beadId) : undefined,
  };
}
