// What Rouse itself costs a run in a large repository, and what its workspaces take on disk.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { Repository } from '../services/worker/git/repository.ts';
import { Masker } from '../services/worker/process/mask.ts';
import { Checkout } from '../services/worker/workspace/checkout.ts';
import { execFor, type Exec } from '../services/worker/workspace/exec.ts';
import type { Run } from '../shared/domain/run.ts';
import { ROOT, script, type Project } from '../tests/support/folder.ts';
import { figure, median, sample, timed, type Row } from './measure.ts';
import { commitStart, FILES_PER_FOLDER, makeRepository, shell } from './repository.ts';
import { inProject, type Site } from './site.ts';

const FILES = 30_000;
const OLD_BRANCHES = 5000;
const RUNS = 15;

const ms = (value: number): string => `${figure(value)} ms`;

/** Each on a commit of its own, and loose, as runs leave them. */
function addOldBranches(dir: string): void {
  const commits = Array.from(
    { length: OLD_BRANCHES },
    (_, n) =>
      `commit refs/heads/rouse/beads/old-${n}\ncommitter u <u@example.invalid> ${n} +0000\ndata 0\nfrom main\n\n`,
  );
  shell(dir, 'git fast-import --quiet', commits.join(''));
}

/** The median time from a run's claim until it has submitted its work and is sealed. Its agent takes next to none. */
async function timeRuns(project: Project): Promise<number> {
  for (let count = 0; count < RUNS; count++) await project.ok(['add', 'Work', '-l', 'dev']);
  await project.ok(['drain']);
  const runs = (await project.json(['runs', '--limit', String(RUNS)])) as Run[];
  const times = runs.map(({ id, createdAt, trace, outcome }) => {
    if (outcome !== 'done') throw new Error(`Run ${id} ended as ${outcome}.`);
    return Date.parse(trace.find(({ type }) => type === 'finish')?.at ?? '') - Date.parse(createdAt);
  });
  return median(times);
}

async function* inLargeRepository(project: Project): AsyncGenerator<Row> {
  const { dir, base } = project;
  makeRepository(dir, FILES);
  const worktree = median(
    await sample(5, async () => {
      const time = await timed(() => shell(dir, 'git worktree add -q --detach ../worktree'));
      shell(dir, 'git worktree remove --force ../worktree');
      return time;
    }),
  );
  yield { work: 'Baseline: `git worktree add`, 30,000 files', result: ms(worktree) };

  const megabytes = (): number => Number.parseInt(shell(base, 'du -sk work')) / 1000;
  await timeRuns(project);
  const [warm, disk] = [await timeRuns(project), megabytes()];
  yield {
    work: 'A warm run, from claim to submission',
    result: `${ms(warm)}: ${figure(warm / worktree)}× the baseline`,
    target: 'under 0.5×',
    met: warm < worktree / 2,
  };
  addOldBranches(dir);
  const crowded = await timeRuns(project);
  yield {
    work: 'The same, beside 5,000 old `rouse/beads/*` branches',
    result: `${ms(crowded)}: ${figure(crowded / warm)}× without them`,
    target: 'under 1.15×',
    met: crowded < warm * 1.15,
  };
  await timeRuns(project);
  const later = megabytes();
  yield {
    work: `Workspaces on disk after ${2 * RUNS} runs, and after ${4 * RUNS}, on 1 slot`,
    result: `${figure(disk)} MB, ${figure(later)} MB`,
    target: 'under 1.02×',
    met: later < disk * 1.02,
  };
}

/** Installs Rouse's own packages, from npm's cache where they are in it. */
async function* withPackages({ dir, base }: Project): AsyncGenerator<Row> {
  for (const name of ['package.json', 'package-lock.json']) copyFileSync(join(ROOT, name), join(dir, name));
  commitStart(dir, 'package*');
  const commit = shell(dir, 'git rev-parse HEAD');
  const entry = { setup: ['npm', 'ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'] };
  const masker = new Masker({});
  const run = execFor(
    { env: Object.keys(process.env), timeoutSeconds: 900 },
    { sandbox: undefined, signal: new AbortController().signal, masker },
  );
  let install = NaN;
  const exec: Exec = async (command, place) => {
    const started = performance.now();
    const verdict = await run(command, place);
    if (!verdict.passed) throw new Error(`npm ci ${verdict.how}: ${verdict.output}`);
    install = performance.now() - started;
    return verdict;
  };
  const visit = async (script: string): Promise<{ time: number; printed: string }> => {
    const started = performance.now();
    const repository = await Repository.open({ workDir: join(base, 'work'), repo: dir });
    const checkout = Checkout.forCheck({ repository, entry, exec, masker });
    await checkout.moveTo(commit);
    const result = { time: performance.now() - started, printed: shell(checkout.dir, script) };
    await checkout.release();
    return result;
  };

  const damage = 'echo >> node_modules/zod/package.json; rm -r node_modules/pino; mkdir node_modules/.cache';
  const cold = await visit(`find node_modules -type f | wc -l; ${damage}`);
  yield { work: `Baseline: \`npm ci\` of ${figure(Number(cold.printed))} files`, result: ms(install) };
  yield {
    work: 'A cold workspace with them',
    result: `${ms(cold.time)}: ${figure(cold.time / install)}× the baseline`,
  };
  const warm = median(await sample(9, async () => (await visit(damage)).time));
  yield {
    work: 'Putting it back, after one package was edited and one removed',
    result: `${ms(warm)}: ${figure(warm / install)}× the baseline`,
    target: 'under 0.1×',
    met: warm < install / 10,
  };
}

export async function* workspaces(site: Site): AsyncGenerator<Row> {
  // Each run edits another file, so that none conflicts with one that is still landing.
  const work = `echo >> ~/runs; n=$(wc -l < ~/runs); echo edit >> src/p$((n % 40))/m$((n))/f$((n * ${FILES_PER_FOLDER})).ts; echo new > src/$ROUSE_BEAD_ID`;
  const map = {
    dev: script(work, { repo: '..', merge: 'rouse/integration', closeOnSuccess: true, concurrency: 1 }),
  };
  for (const part of [inLargeRepository, withPackages]) {
    yield* await inProject(site, 'embedded', map, [], async (project) => {
      const rows: Row[] = [];
      for await (const row of part(project)) rows.push(row);
      return rows;
    });
  }
}
