import { spawnSync } from 'node:child_process';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY } from '../../shared/support/time.ts';
import type { BdWrapper } from '../support/bd-wrapper.ts';
import type { PrivateRedis } from '../support/redis-server.ts';
import type { Member } from './cluster.ts';
import type { Person } from './person.ts';
import type { Stage } from './stage.ts';

/** A machine that is busy with other work needs a longer one. */
export const LEASE_MS = 1000 * Number(process.env.ROUSE_LEASE_SECONDS ?? 4);

export interface Freeze {
  pid: number;
  from: number;
  to: number;
}

export interface Targets {
  members: Member[];
  redis: PrivateRedis;
  bd?: BdWrapper<unknown>;
  /** A state directory that is a file system of its own. */
  disk?: string;
  freezes: Freeze[];
  stage: Stage;
  person: Person;
}

/** Faults with one `target` never overlap. `ms` is up to two leases. `strike` gives false if it has missed. */
export interface Fault {
  name: string;
  target: string;
  strike(ms: number): Promise<unknown>;
}

async function during(ms: number, begin: () => unknown, end: () => unknown) {
  await begin();
  await sleep(ms);
  await end();
}

export async function freeze({ process: { child } }: Member, freezes: Freeze[], ms: number) {
  const from = Date.now();
  await during(
    ms,
    () => child.kill('SIGSTOP'),
    () => child.kill('SIGCONT'),
  );
  freezes.push({ pid: child.pid!, from, to: Date.now() });
}

/** The roles that have paused would try again by themselves, but only after half a minute. */
export async function remoteAway({ stage, person }: Targets, ms: number) {
  const flag = stage.path('away');
  await during(
    ms,
    () => writeFileSync(flag, ''),
    () => rmSync(flag, { force: true }),
  );
  await person.rouse('resume');
}

function faultsOf(member: Member, freezes: Freeze[]): Fault[] {
  const { name: target, kind, link } = member;
  return [
    { name: `kill ${kind}`, target, strike: () => member.process.stop('SIGKILL') },
    { name: `freeze ${kind}`, target, strike: (ms) => freeze(member, freezes, ms) },
    ...(link
      ? [{ name: 'cut worker off', target, strike: (ms: number) => during(ms, link.cut, link.mend) }]
      : []),
  ];
}

/** The faults that strike at any moment. */
export function randomFaults(targets: Targets): Fault[] {
  const { members, redis, bd, disk, freezes, stage } = targets;
  const faults: Fault[] = [
    ...members.flatMap((member) => faultsOf(member, freezes)),
    { name: 'kill redis', target: 'redis', strike: (ms) => during(ms / 2, redis.kill, redis.restart) },
    { name: 'flush redis', target: 'redis', strike: redis.flush },
    { name: 'lose remote', target: 'remote', strike: (ms) => remoteAway(targets, ms / 2) },
  ];
  // The clock is set right afterwards, which is a second jump.
  for (const [way, by] of Object.entries({ forward: DAY, back: -DAY }))
    faults.push({
      name: `clock jumps ${way}`,
      target: 'clock',
      strike: (ms) =>
        during(
          ms,
          () => stage.jumpClock(by),
          () => stage.jumpClock(-by),
        ),
    });
  for (const kind of bd ? (['fail', 'hang'] as const) : []) {
    for (const when of ['before', 'after'] as const) {
      const begin = () => bd!.setFault({ kind, when, only: ['update', 'close', 'comments add'] });
      faults.push({
        name: `bd ${kind}s ${when} its write`,
        target: 'bd',
        strike: (ms) => during(ms / 2, begin, bd!.clearFault),
      });
    }
  }
  if (disk) {
    const ballast = join(disk, 'ballast');
    const fill = () => {
      const { bavail, bsize } = statfsSync(disk);
      spawnSync('sh', [
        '-c',
        `fallocate -l ${bavail * bsize - 2 ** 22} "$0"; cat /dev/zero >> "$0"`,
        ballast,
      ]);
    };
    faults.push({
      name: 'fill the disk',
      target: 'disk',
      strike: (ms) => during(ms, fill, () => rmSync(ballast)),
    });
  }
  return faults;
}
