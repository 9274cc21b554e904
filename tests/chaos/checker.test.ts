// The checker must find each broken promise in a repository in which a test has broken it.
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';
import { checkBranch } from './checks/branch.ts';
import { fileOf, MERGE } from './graph.ts';
import { readHistory } from './history.ts';
import { createRepository } from './repository.ts';
import { openStage } from './stage.ts';

const ID = 'beads-0';

/** A merge branch on which one bead has closed with the run `run_1`. */
async function openBranch() {
  const project = createProject();
  const stage = openStage(project);
  const repository = await createRepository(project, 'url');
  const { inClone: sh } = repository;
  const push = () => sh(`git push -qf origin HEAD:refs/heads/${MERGE}; git rev-parse HEAD`);
  const start = await sh('git switch -qd').then(push);
  return {
    async land(run: string, { isChecked = true, script = `echo ${run} >${fileOf(ID)}` } = {}) {
      await sh(`${script}; git add .; git commit -qm Work -m 'Bead: ${ID}\nRun: ${run}'`);
      const commit = await push();
      if (isChecked) stage.note('passed', { detail: commit });
      return commit;
    },
    async drop(tip: string) {
      stage.note('move', { detail: `${tip} ${start}` });
      await sh(`git reset -q --hard ${start}`).then(push);
    },
    async broken() {
      await stage.stop();
      const promises = new Set();
      const seen = {
        history: await readHistory(repository),
        log: stage.log(),
        seeds: [{ id: ID, title: 'plain' }],
        beads: new Map([[ID, { status: 'closed', closed_at: '2000-01-01T00:00:00Z' }]]),
        runs: new Map([['run_1', { id: 'run_1', beadId: ID, outcome: 'done' }]]),
      };
      checkBranch(seen as never, (holds, violation) => holds || promises.add(violation.split(':')[0]));
      return [...promises];
    },
  };
}

type Branch = Awaited<ReturnType<typeof openBranch>>;

test.each<[string[], (branch: Branch) => Promise<unknown>]>([
  [[], ({ land }) => land('run_1')],
  [['closed without its change'], ({ land }) => land('run_0')],
  [['landed twice'], ({ land }) => land('run_0').then(() => land('run_1'))],
  [['landed unchecked'], ({ land }) => land('run_1', { isChecked: false })],
  [
    ['landed a bad or foreign change'],
    ({ land }) => land('run_1', { script: `echo run_1 | tee ${fileOf(ID)} >deps.lock` }),
  ],
  [
    ['dropped work came back'],
    ({ land, drop }) =>
      land('run_1')
        .then(drop)
        .then(() => land('run_1')),
  ],
])('the checker finds %j', async (promises, play) => {
  const branch = await openBranch();
  await play(branch);
  expect(await branch.broken()).toEqual(promises);
});
