// A bead's way through a worker: claim, run, finish, clean up. `rouse dispatch` takes the same way.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import { startsProcess } from '../../../shared/domain/runner-kinds.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { isRefusal, type Grant, type Refusal } from '../../ledger/scheduling/claim.ts';
import type { Finished } from '../../ledger/scheduling/finish.ts';
import { paused } from '../runners/failure.ts';
import { cleanUp } from '../workspace/cleanup.ts';
import { Workspace } from '../workspace/workspace.ts';
import { AgentRun } from './agent-run.ts';
import { specFor } from './spec.ts';

export interface RunContext {
  leases: LeaseKeeper;
  agentMap: AgentMap;
  /** Where workspaces are made. */
  workDir: string;
  /** A person named the bead; see `ClaimRequest.direct`. */
  direct?: boolean;
  /** Called when the agent's part is over, before the outcome has reached the ledger. */
  onEnding?(ending: Ending): void;
}

export interface RunResult extends Finished {
  runId: string;
  /** What the agent's program printed on stdout. */
  reply: string;
}

interface Worked {
  ending: Ending;
  reply?: string;
  workspace?: Workspace;
}

async function work(
  { leases, workDir }: RunContext,
  agent: Agent | undefined,
  grant: Grant,
  lease: Lease,
): Promise<Worked> {
  const { runId, beadId, label, briefing } = grant;
  if (agent?.runner === 'sim' && !briefing) return { ending: { passed: true, closeReason: 'Done' } };
  if (!agent || !briefing || !startsProcess(agent)) {
    return {
      ending: {
        passed: false,
        failure: paused(`This worker's map and the ledger service's differ on '${label}'.`),
      },
    };
  }
  let workspace: Workspace;
  try {
    const { role, repo, merge, actor, env } = agent;
    workspace = Workspace.create(workDir, { runId, beadId, role, repo, merge, actor, env });
  } catch (error) {
    return {
      ending: {
        passed: false,
        failure: paused(`Cannot make a workspace in ${workDir}: ${messageOf(error)}`),
      },
    };
  }
  const run = new AgentRun(leases, lease, specFor(agent, grant, workspace), briefing, workspace);
  return { ending: await run.run(), reply: run.reply, workspace };
}

export async function runBead(
  context: RunContext,
  role: string,
  beadId: string,
): Promise<RunResult | Refusal> {
  const { leases, agentMap, direct } = context;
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
    if (grant.briefing)
      log.info({ beadId, runId }, `${role} started ${beadId}: ${oneLine(grant.briefing.bead.title, 80)}`);
    const { ending, reply = '', workspace } = await work(context, agentMap.agent(grant.label), grant, lease);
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
