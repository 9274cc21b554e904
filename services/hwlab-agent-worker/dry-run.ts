import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Failure } from '../../shared/domain/failure.ts';
import { traceEvent, WORKSPACE_FILES, type Ending } from '../../shared/domain/run.ts';
import {
  DRY_RUN_NOTE,
  sessionView,
  type HwlabService,
  type SessionRun,
} from '../../shared/domain/session.ts';
import type { Output } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { skillsClash } from './skills-clash.ts';

const RESULT_FILE = 'dry-run.json';
const CLOSE_REASON = 'Dry run only: HWLAB ran no agent and deployed nothing.';

/** A session's workspace holds nothing but a copy of its evidence, so it may go whenever the session has ended. */
export function removeWorkspace(workDir: string, sessionId: string): Promise<void> {
  return rm(join(workDir, sessionId), { recursive: true, force: true });
}

async function leaveEvidence(client: Client, run: SessionRun, dir: string): Promise<Failure | undefined> {
  const { goal, prompt } = run.session;
  const result = { ...sessionView(run), status: undefined, goal, serviceId: run.worker, note: DRY_RUN_NOTE };
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
  } catch (error) {
    return { class: 'environment_blocker', message: messageOf(error) };
  }
  try {
    await writeFile(join(dir, RESULT_FILE), `${JSON.stringify(result, undefined, 2)}\n`);
    const uploads = [
      { name: WORKSPACE_FILES + RESULT_FILE, base64: await readFile(join(dir, RESULT_FILE), 'base64') },
    ];
    if (prompt) uploads.push({ name: 'prompt.md', base64: Buffer.from(prompt).toString('base64') });
    const events = [traceEvent('trace', `Made a dry run in ${dir}`)];
    await client.appendToRun({ runId: run.id, sequence: 1, events, uploads, output: `${DRY_RUN_NOTE}\n` });
    return undefined;
  } catch (error) {
    return { class: 'agent_blocker', message: messageOf(error) };
  }
}

/** Claims a session, makes a workspace, leaves evidence, and removes the workspace. It starts no process. */
export async function dryRun(
  client: Client,
  { id, skills }: HwlabService,
  runId: string,
  workDir: string,
): Promise<Output<'finishRun'>> {
  const run = (await client.startSession({ runId, worker: id, skills })) as SessionRun;
  const failure =
    skillsClash(run.session.skills, skills) ?? (await leaveEvidence(client, run, join(workDir, runId)));
  const ending: Ending = failure
    ? { kind: 'failed', failure }
    : { kind: 'passed', closeReason: CLOSE_REASON };
  const finished = await client.finishRun({ runId, ending });
  if (failure?.class !== 'environment_blocker') await removeWorkspace(workDir, runId);
  return finished;
}
