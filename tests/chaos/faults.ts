import { spawnSync } from 'node:child_process';
import { rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BdWrapper } from '../support/bd-wrapper.ts';
import type { PrivateRedis } from '../support/redis-server.ts';
import type { Member } from './cluster.ts';

export const LEASE_MS = 4000;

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
}

/** Faults with one `target` never overlap. `ms` is up to two leases. */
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

function faultsOf(member: Member, freezes: Freeze[]): Fault[] {
  const { name: target, link } = member;
  const kind = link ? 'worker' : target.replace(/-\d+$/, '');
  const freeze = async (ms: number) => {
    const [{ child }, from] = [member.process, Date.now()];
    await during(
      ms,
      () => child.kill('SIGSTOP'),
      () => child.kill('SIGCONT'),
    );
    freezes.push({ pid: child.pid!, from, to: Date.now() });
  };
  return [
    { name: `kill ${kind}`, target, strike: () => member.process.stop('SIGKILL') },
    { name: `freeze ${kind}`, target, strike: freeze },
    ...(link
      ? [{ name: 'cut worker off', target, strike: (ms: number) => during(ms, link.cut, link.mend) }]
      : []),
  ];
}

export function faultsFor({ members, redis, bd, disk, freezes }: Targets): Fault[] {
  const faults: Fault[] = [
    ...members.flatMap((member) => faultsOf(member, freezes)),
    { name: 'kill redis', target: 'redis', strike: (ms) => during(ms / 2, redis.kill, redis.restart) },
    { name: 'flush redis', target: 'redis', strike: redis.flush },
  ];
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
