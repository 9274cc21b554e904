import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canMakeHosts, SERVER_ADDRESS, startServer } from '../support/hosts.ts';
import { findProgram } from '../support/programs.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { MERGE, numbered, shop } from './shop.ts';

const AGENT = `echo $ROUSE_BEAD_ID >> "$HOME/starts"
  until [ -e "$HOME/go" ]; do sleep 0.05; done
  case $ROUSE_BEAD_ID in *bad) echo BROKEN;; *) echo work;; esac >> $ROUSE_BEAD_ID.txt`;

const MAP = {
  dev: script(AGENT, {
    repo: `git://${SERVER_ADDRESS}/remote.git`,
    merge: MERGE,
    verify: ['sh', '-c', 'sh check.sh && git rev-parse HEAD >> "$HOME/passed"'],
    closeOnSuccess: true,
    concurrency: 2,
    maxAttempts: 1,
  }),
};

function linesOf({ base }: Project, name: string) {
  const file = join(base, name);
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

test.skipIf(!canMakeHosts)(
  'workers on two hosts, which share only Redis and a git URL, land through one queue',
  async () => {
    const { project, user, add } = shop();
    project.setMap(MAP);
    user('git clone -q --bare . ../remote.git; git -C ../remote.git config core.logAllRefUpdates always');
    const remote = (args: string) => user(`git -C ../remote.git ${args}`).split('\n').filter(Boolean);
    const [early, late] = [numbered(6), ['late1x', 'late2x']];
    await add('bad', ...early);

    const server = await startServer();
    const redis = [findProgram('redis-server', 'valkey-server')!, '--save', '', '--protected-mode', 'no'];
    await server.serve([...redis, '--bind', SERVER_ADDRESS], /ready to accept connections/i);
    const git = ['git', 'daemon', '--verbose', '--export-all', '--enable=receive-pack'];
    await server.serve([...git, `--listen=${SERVER_ADDRESS}`, `--base-path=${project.base}`], /ready/i);
    const env = { ...project.fleetEnv, REDIS_URL: `redis://${SERVER_ADDRESS}:6379` };
    const via = server.inFolder(project.dir);
    await Promise.all(['ledger', 'watcher'].map((name) => project.serve([name], { env, via })));

    const folders = [createProject('embedded', MAP), createProject('embedded', MAP)];
    const hosts = await Promise.all(
      folders.map(async (folder) => {
        const others = [project, ...folders].filter((each) => each !== folder);
        const host = await server.addHost(others.map(({ base }) => base));
        const worker = await folder.serve(['worker', '--role', 'dev'], {
          env,
          via: host.inFolder(folder.dir),
        });
        return { worker, hasLanded: () => worker.stderr.includes('"Landed ') };
      }),
    );
    const settled = (done: number) =>
      expect
        .poll(() => project.json(['status']), { timeout: 60_000, interval: 200 })
        .toMatchObject({ counts: { done }, parked: 1 });

    await until(() => folders.every((each) => linesOf(each, 'starts').length > 0), 'an agent on each host');
    for (const folder of folders) folder.write('../go', '');
    await settled(early.length);
    // One host may have won every landing so far. With it gone, the other has to go on from its commits.
    await hosts.find(({ hasLanded }) => hasLanded())!.worker.stop();
    await add(...late);
    await settled(early.length + late.length);
    expect(hosts.map(({ hasLanded }) => hasLanded())).toEqual([true, true]);

    const good = [...early, ...late].map((title) => `beads-${title}`).sort();
    expect(folders.flatMap((each) => linesOf(each, 'starts')).sort()).toEqual(['beads-bad', ...good]);
    expect(remote(`log --format='%(trailers:key=Bead,valueonly)' main..${MERGE}`).sort()).toEqual(good);
    expect(remote(`grep -e '' ${MERGE} -- 'beads-*'`)).toEqual(good.map((id) => `${MERGE}:${id}.txt:work`));

    const [start] = remote('rev-parse main');
    const tips = remote(`reflog --format=%H ${MERGE}`).filter((commit) => commit !== start);
    expect(tips.length).toBeGreaterThan(1);
    expect(folders.flatMap((each) => linesOf(each, 'passed'))).toEqual(expect.arrayContaining(tips));
    expect(await project.json(['verify'])).toMatchObject({ ok: true });
  },
);
