// A bead's way through a worker: claim, run, finish, clean up. `rouse dispatch` takes the same way.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { localAgent } from '../../../shared/config/policy.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import type { Output } from '../../../shared/protocol/catalog.ts';
import type { Grant, Refusal } from '../../../shared/protocol/grant.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { isRefusal } from '../../../shared/protocol/refusal.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { paused } from '../runners/failure.ts';
import { cleanUp } from '../workspace/cleanup.ts';
import { Workspace } from '../workspace/workspace.ts';
import { AgentRun } from './agent-run.ts';
import { specFor } from './spec.ts';

export interface RunContext {
  leases: LeaseKeeper;
  /** This host's own map, which gives only the locations of things. */
  agentMap: AgentMap;
  /** Where workspaces are made. */
  workDir: string;
  /** A person named the bead; see the operation `startRun`. */
  direct?: boolean;
  /** Called when the agent's part is over, before the outcome has reached the ledger. */
  onEnding?(ending: Ending): void;
}

export interface RunResult extends Output<'finishRun'> {
  runId: string;
  /** What the agent's program printed on stdout. */
  reply: string;
}

interface Worked {
  ending: Ending;
  reply?: string;
  workspace?: Workspace;
}

async function work({ leases, agentMap, workDir }: RunContext, grant: Grant, lease: Lease): Promise<Worked> {
  const { runId, beadId, task } = grant;
  // A simulated bead.
  if (!task) return { ending: { kind: 'passed', closeReason: 'Done' } };
  const agent = localAgent(task.policy, agentMap);
  const { role } = agent;
  leases.log.info({ beadId, runId }, `${role} started ${beadId}: ${oneLine(task.briefing.bead.title, 80)}`);
  let workspace: Workspace;
  try {
    workspace = Workspace.create(workDir, agent, { runId, beadId });
  } catch (error) {
    const failure = paused(`Cannot make a workspace in ${workDir}: ${messageOf(error)}`);
    return { ending: { kind: 'failed', failure } };
  }
  const run = new AgentRun(leases, lease, specFor(agent, grant, workspace), task.briefing, workspace);
  return { ending: await run.run(), reply: run.process.reply, workspace };
}

export async function runBead(
  context: RunContext,
  role: string,
  beadId: string,
): Promise<RunResult | Refusal> {
  const { leases, direct } = context;
  const { client, worker, log } = leases;
  const runId = newId('run');
  const grant = await client.startRun({
    runId,
    beadId,
    role,
    worker: worker.id,
    skills: worker.skills,
    direct,
  });
  if (isRefusal(grant)) return grant;

  return leases.hold(runId, async (lease) => {
    const { ending, reply = '', workspace } = await work(context, grant, lease);
    try {
      context.onEnding?.(ending);
      const finished = await client.finishRun({ runId, ending });
      if (workspace)
        await cleanUp(client, workspace).catch((error: unknown) =>
          log.warn(`Cannot clean up ${workspace.root}: ${messageOf(error)}`),
        );
      return { ...finished, runId, reply };
    } finally {
      workspace?.leave();
    }
  });
}
