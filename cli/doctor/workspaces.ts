// Whether each repository can be checked out faithfully, and, if asked, whether its `setup` and `verify` pass.
import which from 'which';
import { checkFilters } from '../../services/worker/git/filters.ts';
import { Repository } from '../../services/worker/git/repository.ts';
import { findBase } from '../../services/worker/landing/base.ts';
import { grantedVariables } from '../../services/worker/process/environment.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { commandSandbox } from '../../services/worker/sandbox/sandbox.ts';
import { Checkout } from '../../services/worker/workspace/checkout.ts';
import { findCopies } from '../../services/worker/workspace/copies.ts';
import { describeVerdict, execFor, type Verdict } from '../../services/worker/workspace/exec.ts';
import { requireHook } from '../../services/worker/workspace/hook.ts';
import { grantsOf } from '../../shared/config/grants.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { oneLine, plural, withoutCredentials } from '../../shared/support/text.ts';
import { span } from '../../shared/support/time.ts';
import { inScratchFolder } from '../scratch-folder.ts';
import type { Check } from './finding.ts';

type InRepository = Agent & { repo: string };

/** One entry for each distinct way of preparing and checking a workspace. */
function distinctEntries(agents: readonly Agent[]): InRepository[] {
  const ways = Map.groupBy(
    agents.filter((agent): agent is InRepository => agent.repo !== undefined),
    (agent) => {
      const { repo, base, merge, cwd, setup, copy, hooks, verify, env, vars } = agent;
      return JSON.stringify([repo, base, merge, cwd, setup, copy, hooks, verify, env, vars, grantsOf(agent)]);
    },
  );
  return [...ways.values()].flatMap((alike) => alike.slice(0, 1));
}

/** Looks at the user's own checkout, which costs no clone. */
async function inspect(
  repository: Repository,
  { repo, base: stated, cwd, setup, copy, hooks }: InRepository,
): Promise<string> {
  const { local } = repository;
  if (!local) await repository.git.text(['ls-remote', 'origin', 'HEAD']);
  if (local?.top) {
    checkFilters(
      repository,
      local.top,
      await local.git.rawList(['ls-files', '-z', ':(glob)**/.gitattributes']),
    );
    if (cwd && (await local.git.list(['ls-files', '-z', '--', `:(literal)${cwd}/`])).length === 0)
      throw new Error(`"cwd" is ${cwd}, but the repository tracks no such folder.`);
  }
  // Finding a base on a remote would fetch all of it.
  const base = local && !stated?.includes('/') ? (await findBase(repository, stated)).base?.name : stated;
  const [program] = setup ?? [];
  if (program && !program.includes('/') && !which.sync(program, { nothrow: true }))
    throw new Error(`The program '${program}', which "setup" runs, is not on PATH.`);
  const copies = await findCopies(repository, copy);
  const copied =
    copies.length > 0
      ? `${plural(copies.length, 'file')}: ${oneLine(copies.join(', '))}`
      : 'nothing, since no ignored file matches';
  return [
    `${withoutCredentials(repo)} can be checked out`,
    ...(base ? [`work starts from ${base}`] : []),
    ...(hooks ? [`runs ${requireHook(repository)}`] : []),
    ...(copy?.length || copies.length > 0 ? [`copies ${copied}`] : []),
  ].join('; ');
}

async function tryOut(check: Check, agent: InRepository, workDir: string): Promise<void> {
  const { label, repo, merge, setup, verify } = agent;
  const { signal } = new AbortController();
  const masker = new Masker(grantedVariables(agent));
  const exec = execFor(agent, {
    signal,
    masker,
    sandbox: commandSandbox(agent, { workDir, kind: 'checks' }),
  });
  const repository = await Repository.open({ workDir, repo });
  const checkout = Checkout.forCheck({ repository, entry: agent, exec, masker });
  let where = '';
  const timed = async (command: string[], run: () => Promise<Verdict | undefined>): Promise<string> => {
    const started = performance.now();
    const verdict = await run();
    const subject = `'${command.join(' ')}' on ${where}`;
    if (verdict?.passed === false) throw new Error(describeVerdict(subject, verdict));
    return verdict
      ? `${subject} passed in ${span(performance.now() - started)}`
      : `a warm workspace is ready on ${where}`;
  };
  try {
    const prepared = await check(`setup ${label}`, () =>
      timed(setup ?? [], async () => {
        const { base, tip } = await findBase(repository, agent.base, merge);
        // A merge branch of the user's own is its own base.
        const start = tip && merge && !merge.startsWith('rouse/') ? { name: merge, commit: tip } : base;
        const commit = start?.commit ?? (await repository.emptyRoot());
        where = `${start?.name ?? 'an empty tree'} (${commit.slice(0, 12)})`;
        return (await checkout.moveTo(commit)).setup;
      }),
    );
    if (prepared && verify) await check(`verify ${label}`, () => timed(verify, () => exec(verify, checkout)));
  } finally {
    await checkout.release();
  }
}

/** With `workDir`, it also runs `setup` and `verify` there, in a workspace that later checks will find warm. */
export async function checkWorkspaces(
  check: Check,
  agents: readonly Agent[],
  workDir?: string,
): Promise<void> {
  for (const agent of distinctEntries(agents)) {
    const usable = await check(`workspace ${agent.label}`, () =>
      inScratchFolder(async (dir) =>
        inspect(await Repository.open({ workDir: dir, repo: agent.repo }), agent),
      ),
    );
    if (usable && workDir) await tryOut(check, agent, workDir);
  }
}
