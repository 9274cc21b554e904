import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { salvage } from '../../services/worker/workspace/salvage.ts';
import { Workspace } from '../../services/worker/workspace/workspace.ts';
import { scratch } from './scratch.ts';

test("a salvage masks all that its run would have, also what the entry's vars and forge bring in", async () => {
  const secrets = { AWS_SECRET_ACCESS_KEY: 'cloud-canary', OUR_FORGE: 'forge-canary', NAMED: 'named-canary' };
  for (const [name, value] of Object.entries(secrets)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const workDir = scratch();
  const agent = {
    role: 'dev',
    runner: 'claude',
    env: ['NAMED'],
    vars: { CLAUDE_CODE_USE_BEDROCK: '1' },
    forge: { tokenEnv: 'OUR_FORGE' },
  };
  const crashed = Workspace.create(workDir, agent, { runId: 'run_1', beadId: 'b-1' });
  writeFileSync(join(crashed.dir, 'notes'), Object.values(secrets).join(' '));
  crashed.leave();

  const sent = [];
  for (const workspace of Workspace.abandoned(workDir, () => true)) {
    await salvage({ salvageRun: ({ uploads }) => sent.push(...uploads) }, workspace);
    workspace.leave();
  }
  expect(sent.map(({ base64 }) => atob(base64))).toEqual([
    '[masked AWS_SECRET_ACCESS_KEY] [masked OUR_FORGE] [masked NAMED]',
  ]);
});
