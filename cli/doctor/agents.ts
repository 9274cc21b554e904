import { missingProgram } from '../../services/worker/process/environment.ts';
import { specFor } from '../../services/worker/run/spec.ts';
import { runnerOf } from '../../services/worker/runners/index.ts';
import { foldersOf } from '../../services/worker/workspace/workspace.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { startsProcess } from '../../shared/domain/runner-kinds.ts';
import { withoutCredentials } from '../../shared/support/text.ts';

export function agentProgram(agent: Agent): string {
  if (!startsProcess(agent)) return `the ${agent.runner} runner needs no program`;
  const spec = specFor(agent, { runId: 'RUN', beadId: 'BEAD' }, foldersOf('/nonexistent'));
  const { command } = runnerOf(agent).launch(spec);
  const fault = missingProgram(spec, command);
  if (fault) throw new Error(fault);
  return `runs ${command[0] ?? ''}${agent.repo ? ` in a checkout of ${withoutCredentials(agent.repo)}` : ''}`;
}
