// Drains a graph of beads through separate processes and a git repository while things break.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { ServiceStack } from '../../shared/support/loop.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { openFolder, type FolderOptions } from '../support/folder.ts';
import { startRedis } from '../support/redis-server.ts';
import { until } from '../support/wait.ts';
import { aimedFaults } from './aims.ts';
import { checkAgents } from './checks/agents.ts';
import { checkBranch } from './checks/branch.ts';
import { checkLedger } from './checks/ledger.ts';
import { startCluster } from './cluster.ts';
import { diceFor } from './dice.ts';
import { LEASE_MS, randomFaults, type Targets } from './faults.ts';
import { graphOf, mapFor, PERSONAL, ROLES, type Seed } from './graph.ts';
import { readHistory } from './history.ts';
import { copyBuild, type Safeguard } from './mutants.ts';
import { auditEmbeddedLedger, observeRecords, type Expect, type Observed } from './observe.ts';
import { createPerson, type Person } from './person.ts';
import { createRepository, type Layout } from './repository.ts';
import { openStage } from './stage.ts';
import { storm, unlessStalled, type StormOptions } from './storm.ts';

export interface ChaosOptions extends StormOptions, Pick<FolderOptions, 'createLedger'> {
  seed: number;
  layout: Layout;
  /** For each role. */
  workers: number;
  /** Needs the right to mount. */
  fillDisk?: boolean;
  /** Only the faults, and the person's acts, whose names match. */
  only?: RegExp;
  without?: Safeguard;
  /** Where the logs of a run that fails are kept. */
  keepIn?: string;
}

const tally = (names: string[]) =>
  Object.fromEntries(
    [...Map.groupBy(names.sort(), (name) => name)].map(([name, { length }]) => [name, length]),
  );

function mountSmallDisk(stack: ServiceStack, dir: string, beads: number) {
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${64 + Math.ceil(beads / 20)}m`, 'tmpfs', dir]);
  stack.defer(() => execFileSync('umount', ['--lazy', dir]));
}

/** Waits until only the person's own claim is left. Gives false if the fleet stalls. */
function drained(person: Person): Promise<boolean> {
  let done = 0;
  const isIdle = async () => {
    const { counts, landing } = (await person.rouse('status')) ?? {};
    done = counts?.done ?? done;
    return counts?.ready === 0 && counts.claimed === 1 && landing[0]?.submissions === 0;
  };
  return unlessStalled(isIdle, () => done, 1000);
}

/** What the fleet itself says of the first few beads that are ready. */
async function explainStall(person: Person, seeds: Seed[]): Promise<string> {
  const ready: { id: string }[] = (await person.rouse('ready')) ?? seeds;
  const reasons = await Promise.all(ready.slice(0, 5).map(({ id }) => person.rouse('why', id)));
  return JSON.stringify({ reasons, landing: (await person.rouse('status'))?.landing });
}

function judge(seen: Observed) {
  const violations: string[] = [];
  const expect: Expect = (holds, violation) => void (holds || violations.push(violation));
  checkLedger(seen, expect);
  checkBranch(seen, expect);
  return { violations, ...checkAgents(seen, expect), moves: seen.history.moves.length };
}

export async function runChaos(options: ChaosOptions) {
  const stack = new ServiceStack();
  try {
    const roll = diceFor(options.seed);
    const redis = stack.add(await startRedis('chaos'));
    const { dir, program } = await copyBuild(options.without);
    stack.defer(() => rmSync(dir, { recursive: true }));
    const project = openFolder({ createLedger: options.createLedger, redisUrl: redis.url });
    stack.defer(project.dispose);
    mkdirSync(project.stateDir);
    if (options.fillDisk) mountSmallDisk(stack, project.stateDir, options.beads);
    let isClean = false;
    const filter = (path: string) => !/\/(tickets|locks|\.beads|repositories)$/.test(path);
    stack.defer(
      () => isClean || !options.keepIn || cpSync(project.base, options.keepIn, { recursive: true, filter }),
    );

    const stage = stack.add(openStage(project));
    const repository = await createRepository(project, options.layout);
    project.setMap(mapFor(stage, repository.fields));
    const seeds = graphOf(options.beads, roll);
    await project.seed([...seeds, PERSONAL]);
    const bd = project.ledger && wrapBd(project.ledger);
    if (!bd) auditEmbeddedLedger(project);
    Object.assign(project.env, bd?.env);
    Object.assign(project.env, stage.environment(project.env.PATH), {
      ROUSE_LEASE_SECONDS: String(LEASE_MS / 1000),
      ROUSE_BD_TIMEOUT_SECONDS: '4',
      ROUSE_GRACE_SECONDS: '2',
      ROUSE_LOG_LEVEL: 'warn',
    });

    const workers = ROLES.flatMap((role) =>
      Array<string[]>(options.workers).fill(['worker', '--role', role]),
    );
    const cluster = stack.add(
      await startCluster(project, program, [['ledger'], ['ledger'], ['watcher'], ['watcher'], ...workers]),
    );
    await until(() => stage.log().some(({ kind }) => kind === 'start'), 'the first agent', 120_000);
    // The person's choices depend on races, so they have dice of their own.
    const person = createPerson({
      project,
      program,
      stage,
      repository,
      seeds,
      roll: diceFor(-options.seed),
      only: options.only,
    });
    const reviewing = stack.add(person.startReviewing((error) => options.say?.(String(error))));
    const disk = options.fillDisk ? project.stateDir : undefined;
    const targets: Targets = { members: cluster.members, redis, bd, disk, freezes: [], stage, person };
    const faults = [...randomFaults(targets), ...aimedFaults(targets)];
    const chosen = faults.filter(({ name }) => options.only?.test(name) ?? true);
    const struck = await storm(chosen, targets, options, roll);

    const stall = (await drained(person)) ? undefined : await explainStall(person, seeds);
    if (!stall) {
      // One more run makes the merge branch follow the person's last commit.
      const last: Seed = { id: `beads-${options.beads}`, title: 'plain', labels: ['dev'] };
      seeds.push(last);
      await project.seed([last]);
      await until(
        async () => (await person.rouse('show', last.id))?.[0].status === 'closed',
        last.id,
        90_000,
      ).catch(() => undefined);
    }
    await reviewing.stop();
    await cluster.stop();

    const records = await observeRecords(project, bd);
    const history = await readHistory(repository);
    const verdict = judge({ ...records, seeds, history, log: stage.log(), freezes: targets.freezes });
    if (stall) verdict.violations.push(`the fleet stalled: ${stall}`);
    if (struck.length < options.faults) verdict.violations.push(`too few faults struck: ${struck.length}`);
    isClean = verdict.violations.length === 0;
    return { ...verdict, faults: struck.length, byKind: tally(struck), person: tally(person.done) };
  } finally {
    await stack.stop();
  }
}
