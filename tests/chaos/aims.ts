// Faults that strike at a chosen point: a program waits there (`hold` in programs/common.sh) until one has.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/wait.ts';
import type { Member } from './cluster.ts';
import { freeze, LEASE_MS, remoteAway, type Fault, type Targets } from './faults.ts';

/** An aim that nothing has reached by then is given up, and not counted. */
const AIM_MS = 40_000;

function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The worker under which a program waits on this file. */
function workerHolding(file: string, members: Member[]): Member | undefined {
  let pid = Number(readdirSync('/proc').find((each) => readProc(each, 'cmdline').endsWith(`\0${file}\0`)));
  for (; pid > 1; pid = Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1])) {
    const member = members.find(({ process }) => process.child.pid === pid);
    if (member) return member;
  }
  return undefined;
}

/** `release` lets the waiting program go on, which it also does when the blow is over. */
type Blow = (at: { worker: Member; ms: number; release(): void }) => Promise<unknown>;

export function aimedFaults(targets: Targets): Fault[] {
  const { stage, members, person, freezes } = targets;

  const aim = (point: string, name: string, blow: Blow, provoke?: () => Promise<unknown>): Fault => ({
    name,
    target: point,
    async strike(ms) {
      const [aimed, held] = [stage.path('aimed', point), stage.path('held', point)];
      const release = () => rmSync(held, { force: true });
      writeFileSync(aimed, '');
      try {
        await provoke?.();
        await until(() => existsSync(held), point, AIM_MS).catch(() => undefined);
        rmSync(aimed, { force: true });
        // Another fault may have ended the program already.
        const worker = await until(() => workerHolding(held, members), point, 1000).catch(() => undefined);
        return worker ? await blow({ worker, ms, release }) : false;
      } finally {
        release();
      }
    },
  });

  const killWorker: Blow = ({ worker }) => worker.process.stop('SIGKILL');
  /** A git outlives its worker, and a slow one may move the branch after another worker has taken over. */
  const killWorkerOfSlowGit: Blow = (at) => killWorker(at).then(() => sleep(at.ms));
  const killLedgers: Blow = () =>
    Promise.all(members.flatMap(({ kind, process }) => (kind === 'ledger' ? process.stop('SIGKILL') : [])));
  /** For longer than its lease, while the program goes on. */
  const freezeWorker: Blow = ({ worker, ms, release }) =>
    Promise.all([freeze(worker, freezes, 1.5 * LEASE_MS + ms / 4), sleep(ms).then(release)]);
  const loseRemote: Blow = ({ ms, release }) => Promise.all([remoteAway(targets, ms / 2), release()]);

  return [
    aim('setup', "kill worker in a run's setup", killWorker, person.updateDependencies),
    aim('check-setup', "kill worker in a check's setup", killWorker, person.updateDependencies),
    aim('write', "freeze worker at an agent's write", freezeWorker),
    aim('before-saving', 'kill worker before saving', killWorkerOfSlowGit),
    aim('before-saving', 'lose remote before saving', loseRemote),
    aim('after-saving', 'kill worker after saving', killWorker),
    aim('check', 'kill worker in a check', killWorker),
    aim('check', 'kill ledgers in a check', killLedgers),
    aim('before-landing', 'kill worker before landing', killWorkerOfSlowGit),
    aim('before-landing', 'freeze worker before landing', freezeWorker),
    aim('before-landing', 'move branch before landing', person.commitOnMergeBranch),
    aim('after-landing', 'kill worker after landing', killWorker),
    aim('after-landing', 'kill ledgers after landing', killLedgers),
    aim('review', 'kill worker in a review', killWorker),
    aim('review', 'kill ledgers in a review', killLedgers),
  ];
}
