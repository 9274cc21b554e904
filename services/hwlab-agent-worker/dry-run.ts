// The two halves of an HWLAB run, for the services and the commands alike.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { traceEvent, WORKSPACE_FILES, type Ending, type Skills } from '../../shared/domain/run.ts';
import { DRY_RUN_NOTE, sessionView, skillsClash, type SessionRun } from '../../shared/domain/session.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { newId } from '../../shared/support/ids.ts';
import type { Grant, Refusal } from '../ledger/scheduling/claim.ts';
import type { Finished } from '../ledger/scheduling/finish.ts';
import { Masker } from '../worker/process/mask.ts';
import { uploadOf } from '../worker/run/reporter.ts';
import { collectFiles } from '../worker/workspace/files.ts';
import { Workspace } from '../worker/workspace/workspace.ts';

const NO_SECRETS = new Masker({});
const CLOSE_REASON = 'Dry run only: HWLAB ran no agent and deployed nothing.';

/** A manager or a worker. */
export interface HwlabService {
  client: Client;
  id: string;
  skills: Skills;
}

/** Claims a bead, and creates the session in which a worker will take it up. */
export function openSession(
  { client, id, skills }: HwlabService,
  bead: { beadId: string; role: string; direct?: boolean },
  project: string,
): Promise<Grant | Refusal> {
  const projectId = `prj_${project.replaceAll('.', '-')}`;
  return client.startRun({ ...bead, runId: newId('agt'), worker: id, session: { projectId, skills } });
}

async function writeEvidence(client: Client, run: SessionRun, workspace: Workspace): Promise<void> {
  const { goal, prompt } = run.session;
  const result = { ...sessionView(run), status: undefined, goal, serviceId: run.worker, note: DRY_RUN_NOTE };
  writeFileSync(join(workspace.dir, 'dry-run.json'), `${JSON.stringify(result, undefined, 2)}\n`);
  const uploads = prompt ? [uploadOf(NO_SECRETS, 'prompt.md', Buffer.from(prompt))] : [];
  await collectFiles(workspace.dir, async (path, bytes) => {
    uploads.unshift(uploadOf(NO_SECRETS, WORKSPACE_FILES + path, bytes));
  });
  const events = [traceEvent('trace', `Made a dry run in ${workspace.dir}`)];
  await client.report({ runId: run.id, sequence: 1, events, uploads, output: `${DRY_RUN_NOTE}\n` });
}

/** Claims a session, makes a workspace, leaves evidence, and removes the workspace. It starts no process. */
export async function dryRun(
  { client, id, skills }: HwlabService,
  runId: string,
  workDir: string,
): Promise<Finished> {
  const run = (await client.startSession({ runId, worker: id, skills })) as SessionRun;
  let workspace: Workspace | undefined;
  let failure = skillsClash(run.session.skills, skills);
  try {
    // Nothing in it is work, so it may go whenever it is found.
    if (!failure) workspace = Workspace.create(workDir, { runId, role: run.role, work: 'saved' });
    if (workspace) await writeEvidence(client, run, workspace);
  } catch (error) {
    failure = { class: workspace ? 'agent_blocker' : 'environment_blocker', message: messageOf(error) };
  }
  const ending: Ending = failure ? { passed: false, failure } : { passed: true, closeReason: CLOSE_REASON };
  try {
    const finished = await client.finishRun({ runId, ending });
    await workspace?.remove();
    return finished;
  } finally {
    workspace?.leave();
  }
}
