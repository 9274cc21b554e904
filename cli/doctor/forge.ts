// Whether each entry with `deliver: "pr"` can reach its remote and its forge. It writes to neither.
import { connectToForge } from '../../services/worker/forge/connect.ts';
import { Repository } from '../../services/worker/git/repository.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { isVersionAtLeast } from '../../shared/support/text.ts';
import { inScratchFolder } from '../scratch-folder.ts';
import type { Check } from './finding.ts';

/** For `git merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';

async function inspect(repository: Repository, agent: Agent): Promise<string> {
  const { git } = repository;
  const version = /\d[\d.]*/.exec(await git.text(['version']))?.[0] ?? '';
  if (!isVersionAtLeast(version, OLDEST_GIT))
    throw new Error(`Pull requests need git ${OLDEST_GIT}, and this is ${version}.`);
  const { forge, address, target } = await connectToForge(repository, agent);
  if (!(await git.text(['ls-remote', '--', target.remote, `refs/heads/${target.branch}`])))
    throw new Error(`The remote ${target.remote} has no branch ${target.branch}. Push it, or change "base".`);
  await forge.checkAccess();
  return `pull requests go to ${target.branch} of ${address.repo}, through ${address.api}`;
}

export async function checkForges(check: Check, agents: readonly Agent[]): Promise<void> {
  const delivering = agents.filter(({ deliver }) => deliver === 'pr');
  for (const [agent] of Map.groupBy(delivering, ({ repo, base, forge }) =>
    JSON.stringify([repo, base, forge]),
  ).values()) {
    if (!agent?.repo) continue;
    const { label, repo } = agent;
    await check(`forge ${label}`, () =>
      inScratchFolder(async (workDir) => inspect(await Repository.open({ workDir, repo }), agent)),
    );
  }
}
