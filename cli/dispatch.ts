// Runs agents on the beads of WAKE lines, one at a time, by the same way as a worker and with no Redis.
import { join } from 'node:path';
import { dryRun, openSession } from '../services/hwlab-agent-worker/dry-run.ts';
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { nudgeOnChange } from '../services/ledger/change-signal.ts';
import { isRefusal, type Refusal } from '../services/ledger/scheduling/claim.ts';
import { reap, tend } from '../services/ledger/scheduling/follow-ups.ts';
import { localLine } from '../services/ledger/transports/local.ts';
import { noLedger, openBooks, type Books } from '../services/ledger/writable-store.ts';
import { attempt, type Attempted } from '../services/worker/run/run-bead.ts';
import { specFor } from '../services/worker/run/spec.ts';
import { runnerOf } from '../services/worker/runners/index.ts';
import { sweepWorkspaces } from '../services/worker/workspace/cleanup.ts';
import { foldersOf } from '../services/worker/workspace/workspace.ts';
import { Team } from '../shared/config/agent-map.ts';
import type { Agent } from '../shared/config/map-entry.ts';
import { loadTeam } from '../shared/config/map-file.ts';
import { findPlaces, type PlaceFlags } from '../shared/config/paths.ts';
import { loadSettings, projectName, type Settings } from '../shared/config/settings.ts';
import { loadSkills } from '../shared/config/skills.ts';
import { startsProcess } from '../shared/domain/runner-kinds.ts';
import { Shift } from '../shared/protocol/lease-keeper.ts';
import { ledgerStatus } from '../shared/reports/status.ts';
import { serviceId } from '../shared/support/identity.ts';
import { createLog } from '../shared/support/log.ts';
import { oneLine, shellWord } from '../shared/support/text.ts';
import { Lifetime } from './launch/lifetime.ts';
import { fail, print, tell } from './output/print.ts';
import { readWakes } from './wakes.ts';

/** A script would rather hear that bd is broken than wait for it. */
const PATIENCE_MS = 5000;

export interface DispatchFlags extends PlaceFlags {
  label?: string;
  timeout: number;
  dryRun?: boolean;
}

type Take = (agent: Agent, beadId: string) => Promise<Attempted | Refusal>;

/** Each bead once, with the agent of the first line that names it. */
async function* assignments(team: Team, label: string | undefined): AsyncGenerator<[Agent, string]> {
  const seen = new Set<string>();
  for await (const wake of readWakes(label)) {
    const agent = team.agentForWake(wake.label);
    if (!agent) tell(`Warning: no agent mapping for label '${wake.label}', skipping`);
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

function taker(books: Books, shift: Shift, team: Team, settings: Settings, { stack }: Lifetime): Take {
  const project = projectName(settings, books.stateDir);
  const workDir = join(settings.workDir, project);
  for (const role of team.roles.keys()) stack.add(sweepWorkspaces(shift, workDir, role));
  return async ({ role, runner }, beadId) => {
    if (runner !== 'hwlab') return attempt({ shift, team, workDir, direct: true }, role, beadId);
    const station = { desk: shift.desk, id: shift.worker.id, skills: loadSkills(settings, team).identity };
    const grant = await openSession(station, { beadId, role, direct: true }, project);
    if (isRefusal(grant)) return grant;
    const finished = await dryRun(station, grant.runId, workDir);
    await shift.desk.cleanRun({ runId: grant.runId });
    return { ...finished, runId: grant.runId, reply: '' };
  };
}

function tellOf(beadId: string, result: Attempted | Refusal): void {
  if (isRefusal(result)) return (result.unknown ? fail : tell)(`Skipping ${beadId}: ${result.refused}`);
  if (result.reply.trim()) print(result.reply.trimEnd());
  if (result.failure)
    tell(`Warning: the agent failed on ${beadId}: ${oneLine(result.failure.message, 1000)}`);
  else tell(`${beadId}: ${result.outcome ?? 'superseded'}`);
  if (!result.settled)
    fail(`The outcome of ${beadId} is sealed, but has not reached the ledger. The next start writes it.`);
}

export async function dispatch(flags: DispatchFlags): Promise<void> {
  const places = findPlaces(flags);
  const settings = loadSettings();
  const team = new Team(
    loadTeam(places.mapFile).agents.map((agent) => ({ ...agent, timeoutSeconds: flags.timeout })),
  );
  if (!hasLedger(places)) throw noLedger();
  if (flags.dryRun) {
    for await (const [agent, beadId] of assignments(team, flags.label)) show(agent, beadId, settings);
    return;
  }

  const log = createLog('warn');
  await Lifetime.run(log, async (lifetime) => {
    const { stack, signal } = lifetime;
    const books = await openBooks(places, { create: true, team: async () => team });
    stack.defer(() => books.close());
    nudgeOnChange(books);
    // With no ledger service, nobody else would end the runs of a dispatch that died.
    if (!ledgerStatus(books).holder) await reap(books, Date.now() - settings.leaseMs);
    const skills = loadSkills(settings, team).identity;
    const worker = {
      id: serviceId('dispatch'),
      role: 'dispatch',
      slots: 1,
      leaseMs: settings.leaseMs,
      skills,
    };
    const shift = new Shift(localLine(books), worker, log, PATIENCE_MS);
    stack.defer(() => shift.end(0));
    signal.addEventListener('abort', () => [
      shift.interrupt(),
      process.stdin.destroy(),
      (process.exitCode = 1),
    ]);

    const take = taker(books, shift, team, settings, lifetime);
    try {
      for await (const [agent, beadId] of assignments(team, flags.label)) {
        if (!signal.aborted) tellOf(beadId, await take(agent, beadId));
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    await tend(books);
  });
}
