// Drains a graph of beads through separate processes while things break.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Database } from '../../shared/store/database.ts';
import { groupBy } from '../../shared/support/lists.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import type { SeedBead } from '../support/bd-seed.ts';
import { wrapBd, type BdWrapper } from '../support/bd-wrapper.ts';
import { openFolder, type FolderOptions, type Project } from '../support/folder.ts';
import { processesUnder } from '../support/processes.ts';
import { startRedis } from '../support/redis-server.ts';
import { until } from '../support/wait.ts';
import { check, type Observed } from './checker.ts';
import { startCluster } from './cluster.ts';
import { faultsFor, LEASE_MS, type Fault, type Freeze } from './faults.ts';
import { copyBuild, type Safeguard } from './mutants.ts';

const ROLES = ['dev', 'qa'];
const STALLED_MS = 45_000;

export interface ChaosOptions extends Pick<FolderOptions, 'createLedger'> {
  seed: number;
  beads: number;
  faults: number;
  workers: number;
  /** Needs the right to mount. */
  fillDisk?: boolean;
  without?: Safeguard;
  /** Where the logs of a run that fails are kept. */
  keepIn?: string;
  say?(line: string): void;
}

/** A whole number below the bound, from a sequence that the seed fixes. */
type Dice = (bound: number) => number;

function diceFor(seed: number): Dice {
  const [numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  return (bound) => numbers!.next().value % bound;
}

function graphOf(count: number, roll: Dice): SeedBead[] {
  const work = Array.from({ length: count }, (_, n) => ({
    id: `beads-${n}`,
    labels: [[ROLES[0]!], [ROLES[1]!], ROLES][roll(3)],
    // The first edge keeps few agents waiting at a time, so that a bead whose worker is lost finds a free slot.
    dependsOn: [
      ...new Set([n - (n % 10) - 120, ...Array.from({ length: roll(3) }, () => n - 20 - roll(100))]),
    ]
      .filter((m) => m >= 0)
      .map((m) => `beads-${m}`),
  }));
  return [...work, { id: 'beads-personal', labels: ['dev'], status: 'in_progress', assignee: 'dev-agent' }];
}

function query<T>(project: Project, file: string, work: (db: Database) => T): T {
  const db = new Database(join(project.stateDir, file));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** On the embedded ledger, a trigger stands in for the wrapper's log. */
const AUDIT = `CREATE TABLE closes (id TEXT); CREATE TRIGGER audit AFTER UPDATE OF doc ON beads
  WHEN new.status = 'closed' BEGIN INSERT INTO closes VALUES (new.id); END`;

async function observe(
  project: Project,
  bd: BdWrapper<unknown> | undefined,
): Promise<Omit<Observed, 'seeds' | 'freezes'>> {
  const closeCalls = bd?.calls().filter(({ args, exitCode }) => args.includes('close') && exitCode === 0);
  const done = `SELECT body -> '$.run.beadId' FROM evidence WHERE body ->> '$.run.outcome' = 'done'`;
  await until(() => processesUnder(project.base).length === 0, 'all to end', 10_000).catch(() => undefined);
  return {
    survivors: processesUnder(project.base),
    beads: await project.beads(),
    agentLog: readFileSync(join(project.base, 'agents.log'), 'utf8'),
    closes:
      closeCalls?.flatMap(({ args }) => args.slice(args.indexOf('--') + 1)) ??
      query(project, 'ledger.db', (db) => db.all<string>('SELECT json_quote(id) FROM closes')),
    overlappingCalls: bd?.overlaps().length ?? 0,
    proven: new Set(query(project, 'state.db', (db) => db.all<string>(done))),
    verification: await project.run(['verify']),
  };
}

/** Waits until `measure` reaches `goal`, or has not moved for a long time. */
async function reach(goal: number, measure: () => number | Promise<number>): Promise<boolean> {
  for (let best = -1, movedAt = Date.now(); Date.now() - movedAt < STALLED_MS; await sleep(300)) {
    const now = await measure();
    if (now >= goal) return true;
    if (now > best) [best, movedAt] = [now, Date.now()];
  }
  return false;
}

/** Each fault lets a share of the beads finish, so that all strike while there is work in flight. */
async function storm(
  project: Project,
  all: Fault[],
  options: ChaosOptions & { program: string },
  roll: Dice,
): Promise<string[]> {
  const kinds = [...groupBy(all, ({ name }) => name).values()];
  const ended = () =>
    new Set(readFileSync(join(project.base, 'agents.log'), 'utf8').match(/^end \S+/gm)).size;
  const active = new Map<string, Promise<unknown>>();
  const struck: string[] = [];
  let deck: Fault[][] = [];
  for (let n = 0; n < options.faults; n++) {
    // Dealt like cards, so that even a short run has every kind.
    if (deck.length === 0) deck = [...kinds];
    const [choices] = deck.splice(roll(deck.length), 1) as [Fault[]];
    const [fault, ms, lead] = [choices[roll(choices.length)]!, roll(2 * LEASE_MS), roll(700)];
    await active.get(fault.target);
    if (!(await reach(((n - 3) * options.beads) / options.faults, ended))) break;
    writeFileSync(join(project.base, 'phases', String(n)), '');
    // A person's command, beside the fleet.
    const command = project.run(['show', 'beads-personal'], { program: options.program });
    await sleep(lead);
    options.say?.(
      `${n + 1}/${options.faults} ${new Date().toISOString()} ${fault.name} (${fault.target}, ${ms} ms); ${ended()} beads done`,
    );
    active.set(fault.target, Promise.all([fault.strike(ms), command]));
    struck.push(fault.name);
    await sleep(700);
  }
  await Promise.all(active.values());
  for (let n = 0; n <= options.faults; n++) writeFileSync(join(project.base, 'phases', String(n)), '');
  return struck;
}

export async function runChaos(options: ChaosOptions) {
  const stack = new ServiceStack();
  try {
    const roll = diceFor(options.seed);
    const redis = stack.add(await startRedis());
    const { dir, program } = await copyBuild(options.without);
    stack.defer(() => rmSync(dir, { recursive: true }));
    const project = openFolder({ createLedger: options.createLedger, redisUrl: redis.url });
    stack.defer(project.dispose);
    for (const folder of [project.stateDir, join(project.base, 'locks'), join(project.base, 'phases')])
      mkdirSync(folder);
    writeFileSync(join(project.base, 'agents.log'), '');
    if (options.fillDisk) {
      execFileSync('mount', [
        '-t',
        'tmpfs',
        '-o',
        `size=${64 + Math.ceil(options.beads / 40)}m`,
        'tmpfs',
        project.stateDir,
      ]);
      stack.defer(() => execFileSync('umount', ['--lazy', project.stateDir]));
    }

    const command = [
      'bash',
      join(import.meta.dirname, 'agent.sh'),
      String(Math.ceil(options.beads / options.faults)),
    ];
    const entry = {
      runner: 'command',
      command,
      closeOnSuccess: true,
      concurrency: 4,
      maxAttempts: 1000,
      backoffSeconds: 0,
    };
    project.setMap(Object.fromEntries(ROLES.map((role) => [role, entry])));
    const seeds = graphOf(options.beads, roll);
    await project.seed(seeds);
    const bd = project.ledger && wrapBd(project.ledger);
    if (!bd) query(project, 'ledger.db', (db) => db.exec(AUDIT));
    Object.assign(project.env, bd?.env, {
      ROUSE_LEASE_SECONDS: String(LEASE_MS / 1000),
      ROUSE_BD_TIMEOUT_SECONDS: '4',
      ROUSE_GRACE_SECONDS: '2',
      ROUSE_LOG_LEVEL: 'warn',
    });

    const workers = ROLES.flatMap((role) =>
      Array.from({ length: options.workers }, () => ['worker', '--role', role]),
    );
    const cluster = stack.add(
      await startCluster(project, program, [['ledger'], ['ledger'], ['watcher'], ['watcher'], ...workers]),
    );
    await until(() => readFileSync(join(project.base, 'agents.log')).length, 'the first agent', 90_000);
    const freezes: Freeze[] = [];
    const faults = faultsFor({
      members: cluster.members,
      redis,
      bd,
      freezes,
      disk: options.fillDisk ? project.stateDir : undefined,
    });
    const struck = await storm(project, faults, { ...options, program }, roll);
    await reach(options.beads, () =>
      project.json(['status']).then(
        ({ counts }) => counts.done,
        () => 0,
      ),
    );
    await cluster.stop();

    const verdict = check({ ...(await observe(project, bd)), seeds, freezes });
    if (verdict.violations.length > 0 && options.keepIn)
      cpSync(project.base, options.keepIn, {
        recursive: true,
        filter: (path) => !/\/(locks|\.beads)$/.test(path),
      });
    const byKind = Object.fromEntries(
      [...groupBy(struck.sort(), (name) => name)].map(([name, { length }]) => [name, length]),
    );
    return { ...verdict, faults: struck.length, byKind };
  } finally {
    await stack.stop();
  }
}
