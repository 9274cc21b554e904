#!/usr/bin/env node
import { sessionEvidence } from '../services/hwlab-agent-mgr/session-evidence.ts';
import { removeWorkspace } from '../services/hwlab-agent-worker/dry-run.ts';
import { faultOfFile } from '../services/ledger/evidence/verify.ts';
import { finishRun } from '../services/ledger/scheduling/finish.ts';
import { leaseClock } from '../shared/store/lease-clock.ts';
import { messageOf } from '../shared/support/errors.ts';
import { SECOND } from '../shared/support/time.ts';
import {
  Blocker,
  runHwlabProgram,
  sessionCommand,
  skillsOf,
  withSkills,
  type SessionContext,
  type SessionFlags,
} from './hwlab/program.ts';

/** A dry run takes milliseconds, so one that is silent for this long has died. */
const LOST_AFTER_MS = 20 * SECOND;

type CreateFlags = SessionFlags & { projectId: string; goal: string; prompt: string };

async function create({ client }: SessionContext, flags: CreateFlags): Promise<void> {
  const { agentSessionId: id, projectId, goal, prompt } = flags;
  await client.createSession({ id, projectId, goal, prompt, skills: skillsOf(flags) });
}

function status({ session }: SessionContext): object {
  const { session: task, outcome, failure, createdAt, startedAt, finishedAt, worker } = session();
  return { goal: task.goal, outcome, failure, serviceId: worker, createdAt, startedAt, finishedAt };
}

function evidence({ store, session }: SessionContext): object {
  const run = session();
  for (const { name, sha256 } of run.artifacts) {
    if (faultOfFile(store.evidence, sha256) === 'altered')
      throw new Blocker({
        class: 'agent_blocker',
        message: `The evidence ${name} of ${run.id} was altered.`,
      });
  }
  return { evidence: sessionEvidence(run) };
}

async function cleanup({ store, client, workDir, session }: SessionContext): Promise<void> {
  const { id, state, beadId } = session();
  if (state === 'running' && !beadId)
    await finishRun(store, { runId: id, silentSince: leaseClock() - LOST_AFTER_MS });
  store.runs.requireEnded(id);
  await removeWorkspace(workDir, id).catch((error: unknown) => {
    throw new Blocker({
      class: 'agent_blocker',
      message: `Cannot remove the workspace: ${messageOf(error)}`,
    });
  });
  await client.cleanRun({ runId: id });
}

void runHwlabProgram('hwlab-agent-mgr', 'Creates and inspects local HWLAB agent sessions.', (program) => {
  withSkills(sessionCommand(program, 'create', create))
    .description('create a session')
    .requiredOption('--project-id <id>', 'prj_ and then letters, digits, dashes and underscores')
    .requiredOption('--goal <text>', 'what the session is for')
    .option('--prompt <text>', 'its task, which is kept as evidence', '');
  sessionCommand(program, 'status', status).description('say how a session stands');
  sessionCommand(program, 'trace', ({ session }) => ({ trace: session().trace })).description(
    'list its events',
  );
  sessionCommand(program, 'evidence', evidence).description('check and list its evidence');
  sessionCommand(program, 'cleanup', cleanup).description(
    'end a finished session; its trace and evidence stay',
  );
});
