// A person who works beside the fleet. Each act is logged before it is tried, since a fault may hide whether it took effect.
import { loop } from '../../shared/support/loop.ts';
import type { Project } from '../support/folder.ts';
import { until } from '../support/wait.ts';
import { dealer, type Dice } from './dice.ts';
import { fileOf, MERGE, type Seed } from './graph.ts';
import type { Repository } from './repository.ts';
import type { Stage } from './stage.ts';

const FOLLOW_WAIT_MS = 8000;
const COMMAND_MS = 60_000;

export interface Surroundings {
  project: Project;
  program: string;
  stage: Stage;
  repository: Repository;
  seeds: Seed[];
  roll: Dice;
  /** If it matches the name of any act, the others are left out. */
  only?: RegExp;
}

export function createPerson({ project, program, stage, repository, seeds, roll, only }: Surroundings) {
  const { inClone: sh, home } = repository;
  const done: string[] = [];
  const spare = new Set(seeds.filter(({ title }) => title === 'spare').map(({ id }) => id));
  let serial = 0;

  /** Undefined if the command fails, as it may in a fault. */
  async function rouse(...args: string[]) {
    const command = project.start([...args, '--json'], { program });
    const timer = setTimeout(() => command.stop(), COMMAND_MS);
    const { status, stdout } = await command.ended.finally(() => clearTimeout(timer));
    return status === 0 ? JSON.parse(stdout) : undefined;
  }

  /** The person has one work tree, and so does one thing in it at a time. */
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(work: () => Promise<T>) => (last = last.catch(() => undefined).then(work)) as Promise<T>;

  const pushMain = () => sh('git push -qf origin main');
  const fetchTip = () => sh(`git fetch -q '${home}' +${MERGE}:tip; git rev-parse tip`);
  const succeeds = (script: string) =>
    sh(script).then(
      () => true,
      () => false,
    );

  /** Whether the merge branch has caught up with `main`. Taking it before that would bring dropped commits back. */
  const isFollowed = async () => {
    await fetchTip();
    return succeeds('git merge-base --is-ancestor main tip; git diff --quiet main tip -- notes');
  };
  const followed = () => until(isFollowed, 'the branch to follow', FOLLOW_WAIT_MS).catch(() => false);

  async function commitNote(flags = '') {
    const path = `notes/${++serial}`;
    stage.note('note', { detail: path });
    await sh(`echo ${serial} >${path}; git add .; git commit -q ${flags} -m 'Note ${serial}'`);
    await pushMain();
    return path;
  }

  /** Half of the time the merge branch has taken the commit in before it goes. */
  async function dropNote(drop: (path: string) => Promise<unknown>) {
    const path = await commitNote();
    if (roll(2) === 0) await followed();
    stage.note('drop-note', { detail: path });
    await drop(path);
  }

  async function take(script: string) {
    if (!(await followed()) || (await succeeds('git diff --quiet main tip'))) return false;
    await sh(script);
    await pushMain();
  }
  const squash = (message = '--no-edit') => take(`git merge -q --squash tip; git commit -q ${message}`);
  const undo = () => sh('git reset -q --hard HEAD^').then(pushMain);

  /** Fails if Rouse has moved the branch meanwhile. */
  async function moveMergeBranch(from: string, to: string) {
    stage.note('move', { detail: `${from} ${to}` });
    return succeeds(`git push -q --force-with-lease=${MERGE}:${from} '${home}' ${to}:refs/heads/${MERGE}`);
  }

  /** A spare bead whose work `revision` holds. Each is picked once. */
  async function pickSpare(revision: string) {
    const files = new Set((await sh(`git ls-tree -r --name-only ${revision} work`)).split('\n'));
    const id = [...spare].findLast((each) => files.has(fileOf(each)));
    if (!id) return undefined;
    spare.delete(id);
    return { id, run: await sh(`git show ${revision}:${fileOf(id)}`) };
  }

  async function takeOut(command: 'revert' | 'reject', ...words: string[]) {
    const work = await inTurn(() => fetchTip().then(pickSpare));
    if (!work) return false;
    stage.note(command, work);
    if ((await rouse(command, work.id, ...words))?.reverting !== false) return false;
    stage.note('taken-out', work);
  }

  /** Each gives false if it found nothing to do. */
  const inGit: Record<string, () => Promise<unknown>> = {
    commit: () => commitNote(),
    'commit and reset': () => dropNote(undo),
    'commit and amend': () => dropNote((path) => sh(`git rm -q ${path}`).then(() => commitNote('--amend'))),
    'reset and undo that': async () => {
      stage.note('restore-note', { detail: await commitNote() });
      const commit = await sh('git rev-parse main');
      await followed().then(undo).then(followed);
      await sh(`git reset -q --hard ${commit}`).then(pushMain);
    },
    merge: () => take('git merge -q --no-ff --no-edit tip'),
    squash: () => squash(),
    'squash and reset': async () => {
      if ((await squash()) === false) return false;
      if (roll(2) === 0) await followed();
      await undo();
    },
    'squash and delete': async () => {
      const work = (await squash('-m "The work of the night"')) !== false && (await pickSpare('main'));
      if (!work) return false;
      stage.note('delete', work);
      await sh(`git rm -q ${fileOf(work.id)}; git commit -qm 'Not this one'`).then(pushMain);
    },
    'reset the merge branch': async () => {
      const tip = await fetchTip();
      // It would undo a revert that `main` lacks.
      if (await sh('git diff --name-only --diff-filter=AM tip main -- work')) return false;
      return moveMergeBranch(tip, await sh('git rev-parse main'));
    },
  };
  const acts: [name: string, act: () => Promise<unknown>][] = [
    ...Object.entries(inGit).map(([name, act]): [string, typeof act] => [name, () => inTurn(act)]),
    ['revert', () => takeOut('revert')],
    ['reject landed work', () => takeOut('reject', 'Once more')],
  ];
  const chosen = acts.filter(([name]) => only?.test(name));
  const deal = dealer(chosen.length > 0 ? chosen : acts, roll);

  const rejected = new Set<string>();
  async function review() {
    for (const { beadId: id, commit } of (await rouse('reviews')) ?? []) {
      const run = await repository.inHome(`git show ${commit}:${fileOf(id)}`);
      const verdict = !rejected.has(id) && roll(3) === 0 ? 'reject' : 'approve';
      if (verdict === 'reject') rejected.add(id);
      stage.note(verdict, { id, run });
      if (await rouse(verdict, id, verdict === 'reject' ? 'Once more' : `--commit=${commit}`))
        done.push(verdict);
    }
  }

  return {
    rouse,
    /** The names of the acts that took effect. */
    done,
    startReviewing: (onError: (error: unknown) => void) => loop(() => 2000, review, onError),
    async act() {
      const [name, act] = deal();
      if ((await act()) !== false) done.push(name);
    },
    /** Makes every workspace run `setup` again. */
    updateDependencies: () =>
      inTurn(() => sh(`echo ${++serial} >deps.lock; git commit -qam 'Update'`).then(pushMain)),
    commitOnMergeBranch: () =>
      inTurn(async () => {
        const tip = await fetchTip();
        const script = `git switch -qd tip; : >fix-${++serial}; git add .; git commit -qm Fix; git rev-parse HEAD`;
        return moveMergeBranch(tip, await sh(`${script}; git switch -q main`));
      }),
  };
}

export type Person = ReturnType<typeof createPerson>;
