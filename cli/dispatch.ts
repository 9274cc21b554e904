// Runs agents on the beads of WAKE lines, one at a time, by the same way as a worker and with no Redis.
import { join } from 'node:path';
import { openSession } from '../services/hwlab-agent-mgr/open-session.ts';
import { dryRun } from '../services/hwlab-agent-worker/dry-run.ts';
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { signalChanges } from '../services/ledger/change-signal.ts';
import { isLanding } from '../services/ledger/landing/due-jobs.ts';
import { isDelivering } from '../services/ledger/pull-requests/schedule.ts';
import { settleSealedRuns } from '../services/ledger/scheduling/finish.ts';
import { endSilentRuns, runFollowUps } from '../services/ledger/scheduling/follow-ups.ts';
import { localTransport } from '../services/ledger/transports/local.ts';
import { noLedger, openWritableStore, type WritableStore } from '../services/ledger/writable-store.ts';
import { doNextJobs } from '../services/worker/forge/forge-job.ts';
import type { LandingContext } from '../services/worker/landing/landing-job.ts';
import { runBead, type RunResult } from '../services/worker/run/run-bead.ts';
import { specFor } from '../services/worker/run/spec.ts';
import { runnerOf } from '../services/worker/runners/index.ts';
import { hideFromSandboxes } from '../services/worker/sandbox/host.ts';
import { sweepWorkspaces } from '../services/worker/workspace/cleanup.ts';
import { foldersOf } from '../services/worker/workspace/workspace.ts';
import type { AgentMap } from '../shared/config/agent-map.ts';
import type { Agent } from '../shared/config/map-entry.ts';
import { loadAgentMap } from '../shared/config/map-file.ts';
import { findPaths, type PathFlags } from '../shared/config/paths.ts';
import { loadSettings, projectName, type Settings } from '../shared/config/settings.ts';
import { loadSkills } from '../shared/config/skills.ts';
import type { Run } from '../shared/domain/run.ts';
import { startsProcess } from '../shared/domain/runner-kinds.ts';
import type { Refusal } from '../shared/protocol/grant.ts';
import { LeaseKeeper } from '../shared/protocol/lease-keeper.ts';
import { isRefusal } from '../shared/protocol/refusal.ts';
import { ledgerStatus } from '../shared/reports/status.ts';
import { leaseClock } from '../shared/store/lease-clock.ts';
import { serviceId } from '../shared/support/identity.ts';
import { createLog } from '../shared/support/log.ts';
import { oneLine, shellWord } from '../shared/support/text.ts';
import { sleep } from '../shared/support/time.ts';
import { Lifetime } from './launch/lifetime.ts';
import { fail, print, printMessage } from './output/print.ts';
import { readWakes } from './wakes.ts';

/** A script would rather hear that bd is broken than wait for it. */
const RETRY_FOR_MS = 5000;
const LOOK_MS = 100;

export interface DispatchFlags extends PathFlags {
  label?: string;
  timeout: number;
  dryRun?: boolean;
}

type Take = (agent: Agent, beadId: string) => Promise<RunResult | Refusal>;

/** Each bead once, with the agent of the first line that names it. */
async function* assignments(agentMap: AgentMap, label: string | undefined): AsyncGenerator<[Agent, string]> {
  const seen = new Set<string>();
  for await (const wake of readWakes(label)) {
    const agent = agentMap.agentForWake(wake.label);
    if (!agent) printMessage(`Warning: no agent mapping for label '${wake.label}', skipping`);
    for (const id of wake.ids) if (agent && seen.size < seen.add(id).size) yield [agent, id];
  }
}

function show(agent: Agent, beadId: string, { workDir }: Settings): void {
  const spec = specFor(agent, { runId: 'RUN', beadId }, foldersOf(join(workDir, 'RUN')));
  const command = startsProcess(agent)
    ? runnerOf(agent).launch(spec).command.map(shellWord).join(' ')
    : `(the ${agent.runner} runner, which starts no program)`;
  print(`DRY-RUN: ${command}\n  bead_id=${beadId} actor=${agent.actor}`);
}

/** Takes the steps of a check slot until the run's work has left its merge queue, or that can do no more. */
async function land(
  store: WritableStore,
  context: LandingContext,
  role: string,
  submitted: RunResult,
): Promise<RunResult> {
  const { leases, agentMap } = context;
  const run = (): Run => store.runs.require(submitted.runId);
  const isMoving = (): boolean => isLanding(store, agentMap) || isDelivering(store, agentMap);
  while (run().outcome === 'submitted' && isMoving() && !leases.isEnding) {
    if (await doNextJobs(context, role)) continue;
    // What is left may be another process's job, or the work of a role that this command does not serve.
    if (!store.mergeQueues.all().some(({ jobs, fault }) => jobs.length > 0 || fault)) break;
    await endSilentRuns(store, ledgerStatus(store).holder ? 0 : leaseClock() - leases.worker.leaseMs);
    await sleep(LOOK_MS);
  }
  await settleSealedRuns(store);
  const { outcome, failure } = run();
  return { ...submitted, outcome, failure, settled: store.runs.openAmong([submitted.runId]).size === 0 };
}

function taker(
  store: WritableStore,
  leases: LeaseKeeper,
  agentMap: AgentMap,
  settings: Settings,
  { stack }: Lifetime,
): Take {
  const project = projectName(settings, store.stateDir);
  const workDir = join(settings.workDir, project);
  const context = { leases, agentMap, workDir };
  for (const role of agentMap.roles.keys()) stack.add(sweepWorkspaces(leases, workDir, role));
  return async ({ role, runner }, beadId) => {
    if (runner !== 'hwlab') {
      const result = await runBead({ ...context, direct: true }, role, beadId);
      return isRefusal(result) || result.outcome !== 'submitted'
        ? result
        : land(store, context, role, result);
    }
    const service = { id: leases.worker.id, skills: loadSkills(settings, agentMap).identity };
    const grant = await openSession(leases.client, service, { beadId, role, direct: true }, project);
    if (isRefusal(grant)) return grant;
    const finished = await dryRun(leases.client, service, grant.runId, workDir);
    await leases.client.cleanRun({ runId: grant.runId });
    return { ...finished, runId: grant.runId, reply: '' };
  };
}

function printOutcome(beadId: string, result: RunResult | Refusal): void {
  if (isRefusal(result))
    return (result.unknown ? fail : printMessage)(`Skipping ${beadId}: ${result.refused}`);
  if (result.reply.trim()) print(result.reply.trimEnd());
  if (result.failure)
    printMessage(`Warning: the agent failed on ${beadId}: ${oneLine(result.failure.message, 1000)}`);
  else printMessage(`${beadId}: ${result.outcome ?? 'superseded'}`);
  if (!result.settled)
    fail(`The outcome of ${beadId} is sealed, but has not reached the ledger. The next start writes it.`);
}

export async function dispatch(flags: DispatchFlags): Promise<void> {
  const paths = findPaths(flags);
  const settings = loadSettings();
  hideFromSandboxes(paths);
  const agentMap = loadAgentMap(paths.mapFile).withAgents((agent) => ({
    ...agent,
    timeoutSeconds: flags.timeout,
  }));
  if (!hasLedger(paths)) throw noLedger();
  if (flags.dryRun) {
    for await (const [agent, beadId] of assignments(agentMap, flags.label)) show(agent, beadId, settings);
    return;
  }

  const log = createLog('warn');
  await Lifetime.run(log, async (lifetime) => {
    const { stack, signal } = lifetime;
    const store = await openWritableStore(paths, { create: true, agentMap: async () => agentMap });
    stack.defer(() => store.close());
    signalChanges(store);
    // With no ledger service, nobody else would end the runs of a dispatch that died.
    if (!ledgerStatus(store).holder) await endSilentRuns(store, leaseClock() - settings.leaseMs);
    const skills = loadSkills(settings, agentMap).identity;
    const worker = {
      id: serviceId('dispatch'),
      role: 'dispatch',
      slots: 1,
      leaseMs: settings.leaseMs,
      skills,
    };
    const leases = new LeaseKeeper(localTransport(store, log), worker, log, RETRY_FOR_MS);
    stack.defer(() => leases.end(0));
    signal.addEventListener('abort', () => [
      leases.interrupt(),
      process.stdin.destroy(),
      (process.exitCode = 1),
    ]);

    const take = taker(store, leases, agentMap, settings, lifetime);
    try {
      for await (const [agent, beadId] of assignments(agentMap, flags.label)) {
        if (!signal.aborted) printOutcome(beadId, await take(agent, beadId));
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    await runFollowUps(store);
  });
}
