// Separate real processes, each started again when it ends, as Compose would.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Project, Started } from '../support/folder.ts';
import { openLink, type Link } from '../support/link.ts';

export interface Member {
  name: string;
  /** `ledger`, `watcher` or `worker`. */
  kind: string;
  process: Started;
  /** Only workers reach Redis through one. */
  link?: Link;
}

export async function startCluster(project: Project, program: string, services: string[][]) {
  let stopping = false;
  const members: Member[] = [];
  for (const [index, args] of services.entries()) {
    const link = args[0] === 'worker' ? await openLink(project.fleetEnv.REDIS_URL) : undefined;
    const env = { ...project.fleetEnv, ...(link && { REDIS_URL: link.url }) };
    const start = () => project.start(['serve', ...args], { env, program });
    const member = { name: `${args.at(-1)}-${index}`, kind: args[0]!, process: start(), link };
    members.push(member);
    void (async () => {
      for (;;) {
        appendFileSync(join(project.base, `${member.name}.log`), (await member.process.ended).stderr);
        await sleep(300);
        if (stopping) return;
        member.process = start();
      }
    })();
  }
  return {
    members,
    /** Workers first, since the ledger service records how their runs end. */
    async stop() {
      stopping = true;
      for (const workers of [true, false])
        await Promise.all(
          members.filter(({ link }) => Boolean(link) === workers).map(({ process }) => process.stop()),
        );
      for (const { link } of members) link?.close();
    },
  };
}
