import { missingProgram } from '../../services/worker/process/environment.ts';
import { specFor } from '../../services/worker/run/spec.ts';
import { runnerOf } from '../../services/worker/runners/index.ts';
import { foldersOf } from '../../services/worker/workspace/workspace.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { isModel, startsProcess } from '../../shared/domain/runner-kinds.ts';
import { withoutCredentials } from '../../shared/support/text.ts';
import { tryModel } from './model.ts';

export async function agentProgram(agent: Agent, { model = true }: { model?: boolean }): Promise<string> {
  if (!startsProcess(agent)) return `the ${agent.runner} runner needs no program`;
  const spec = specFor(agent, { runId: 'RUN', beadId: 'BEAD' }, foldersOf('/nonexistent'));
  const { command } = runnerOf(agent).launch(spec);
  const fault = missingProgram(spec, command);
  if (fault) throw new Error(fault);
  const answer = isModel(agent) && model ? `, and ${await tryModel(agent)}` : '';
  return `runs ${command[0] ?? ''}${agent.repo ? ` in a checkout of ${withoutCredentials(agent.repo)}` : ''}${answer}`;
}
