// A bead's way through a worker: claim, run, finish, clean up. `rouse dispatch` takes the same way.
import type { Team } from '../../../shared/config/agent-map.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import { startsProcess } from '../../../shared/domain/runner-kinds.ts';
import type { Lease, Shift } from '../../../shared/protocol/lease-keeper.ts';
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

export interface Site {
  shift: Shift;
  team: Team;
  /** Where workspaces are made. */
  workDir: string;
  /** A person named the bead; see `ClaimRequest.direct`. */
  direct?: boolean;
  /** Called when the agent's part is over, before the outcome has reached the ledger. */
  onEnding?(ending: Ending): void;
}

export interface Attempted extends Finished {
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
  { shift, workDir }: Site,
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
  const run = new AgentRun(shift, lease, specFor(agent, grant, workspace), briefing, workspace);
  return { ending: await run.run(), reply: run.reply, workspace };
}

export async function attempt(site: Site, role: string, beadId: string): Promise<Attempted | Refusal> {
  const { shift, team, direct } = site;
  const { desk, worker, log } = shift;
  const runId = newId('run');
  const grant = await desk.startRun({
    runId,
    beadId,
    role,
    worker: worker.id,
    skills: worker.skills,
    direct,
  });
  if (isRefusal(grant)) return grant;

  return shift.hold(runId, async (lease) => {
    if (grant.briefing)
      log.info({ beadId, runId }, `${role} started ${beadId}: ${oneLine(grant.briefing.bead.title, 80)}`);
    const { ending, reply = '', workspace } = await work(site, team.agent(grant.label), grant, lease);
    try {
      site.onEnding?.(ending);
      const finished = await desk.finishRun({ runId, ending });
      if (workspace)
        await cleanUp(desk, workspace).catch((error: unknown) =>
          log.warn(`Cannot clean up ${workspace.root}: ${messageOf(error)}`),
        );
      return { ...finished, runId, reply };
    } finally {
      workspace?.leave();
    }
  });
}
