import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Repository } from '../../services/worker/git/repository.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { Checkout } from '../../services/worker/workspace/checkout.ts';
import { execFor } from '../../services/worker/workspace/exec.ts';
import { poolOf, Slot, type WorkspaceEntry } from '../../services/worker/workspace/pool.ts';
import { startWork } from '../../services/worker/workspace/start-work.ts';
import { scratch } from './scratch.ts';

export const MERGE = 'rouse/integration';
export const SECRET = 'sk-canary-12345';

export interface Overrides extends WorkspaceEntry {
  repo?: string;
  tip?: string;
  earlierBase?: string;
  signal?: AbortSignal;
  userEnv?: Record<string, string>;
}

/** A user's repository, and ways to act in it as the user, as agents and as checks. */
export function project(setUp = 'echo one > a; git add -A; git commit -qm first', init = '') {
  const root = scratch();
  const [repo, workDir] = [join(root, 'my repo'), join(root, 'work')];
  const env = { PATH: process.env.PATH!, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const shell = (cwd: string) => (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  writeFileSync(
    join(root, '.gitconfig'),
    '[user]\nname = User\nemail = user@example.com\n[protocol "file"]\nallow = always\n',
  );
  mkdirSync(repo);
  const user = shell(repo);
  user(`git init -qb main ${init}; ${setUp}`);

  const open = (overrides: Overrides = {}) =>
    Repository.open({ workDir, repo: overrides.repo ?? repo, env: { ...env, ...overrides.userEnv } });

  async function acquire(kind: 'runs' | 'checks', entry: Overrides, beadId?: string) {
    const repository = await open(entry);
    const masker = new Masker({ TOKEN: SECRET });
    const signal = entry.signal ?? new AbortController().signal;
    const exec = execFor({ env: [], vars: env, timeoutSeconds: 60 }, { signal, masker });
    const slot = Slot.acquire(poolOf(repository.dir, kind, entry), beadId);
    onTestFinished(() => slot.release());
    return { repository, masker, checkout: new Checkout({ repository, entry, exec, masker, signal }, slot) };
  }

  async function start(beadId: string, overrides: Overrides = {}) {
    const { repository, masker, checkout } = await acquire('runs', overrides, beadId);
    const [onMerge] = await repository.tips([MERGE]);
    const tip = overrides.tip ?? onMerge ?? (await repository.head()) ?? (await repository.emptyRoot());
    const order = { beadId, actor: 'dev-agent', tip, earlierBase: overrides.earlierBase, owner: root };
    const started = await startWork(checkout, order).catch(async (error: unknown) => {
      await checkout.release();
      throw error;
    });
    const save = async (message = 'Work') =>
      started.work.push(await started.work.commit(message, { hooks: true }));
    const end = () => {
      checkout.slot.update({ work: undefined });
      return checkout.release();
    };
    return { ...started, repository, masker, checkout, onMerge, agent: shell(checkout.cwd), save, end };
  }

  /** One whole run, whose workspace goes back to the pool. */
  async function run(beadId: string, script: string, overrides: Overrides = {}) {
    const started = await start(beadId, overrides);
    const printed = started.agent(script);
    const saved = await started.save();
    const leftovers = await started.work.leftovers();
    await started.end();
    return { ...started, ...saved, ...leftovers, printed };
  }

  /** A run whose commit becomes the merge branch. */
  async function land(beadId: string, script: string, overrides: Overrides = {}) {
    const ran = await run(beadId, script, overrides);
    expect(await ran.repository.advance(MERGE, ran.onMerge, ran.commit)).toBe(ran.commit);
    return ran;
  }

  async function check(commit: string, overrides: Overrides = {}) {
    const { checkout } = await acquire('checks', overrides);
    return { ...(await checkout.moveTo(commit)), checkout, shell: shell(checkout.cwd) };
  }

  const files = (ref: string) =>
    user(`git -c core.quotePath=false ls-tree -r --name-only ${ref}`).split('\n');
  return { root, repo, workDir, env, user, shell, open, start, run, land, check, files };
}
