#!/usr/bin/env node
import { dryRun } from '../services/hwlab-agent-worker/dry-run.ts';
import { skillsClash } from '../services/hwlab-agent-worker/skills-clash.ts';
import { RouseError } from '../shared/support/errors.ts';
import { serviceId } from '../shared/support/identity.ts';
import {
  Blocker,
  runHwlabProgram,
  sessionCommand,
  skillsOf,
  withSkills,
  type SessionContext,
  type SessionFlags,
} from './hwlab/program.ts';

const NAME = 'hwlab-agent-worker';

async function run({ client, workDir, session }: SessionContext, flags: SessionFlags): Promise<void> {
  const { id, beadId, session: task } = session();
  if (beadId)
    throw new RouseError('conflict', `${id} is for the bead ${beadId}, so the fleet's own workers run it.`);
  const skills = skillsOf(flags);
  // Checked before the claim, so that the session can still be run with the right skills.
  const failure =
    skillsClash(task.skills, skills) ??
    (await dryRun(client, { id: serviceId(NAME), skills }, id, workDir)).failure;
  if (failure) throw new Blocker(failure);
}

void runHwlabProgram(NAME, 'Does the dry run of a local HWLAB agent session.', (program) => {
  withSkills(sessionCommand(program, 'dry-run', run)).description(
    'claim a session, and leave a trace and evidence; it runs no agent and deploys nothing',
  );
});
