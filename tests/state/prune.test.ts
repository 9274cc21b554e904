import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openServedStore } from '../../shared/store/store.ts';
import { gate, loggingAgents } from '../fleet/agents.ts';
import { addPastRuns } from '../support/past-runs.ts';
import { createProject, ROOT, script } from '../support/project.ts';
import { until } from '../support/wait.ts';

const MB = 2 ** 20;
const PRUNE = ['prune', '--older-than', '0'];
const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;
const sizeOf = (dir: string, name: string) => statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0;

/** In the state.db that 0.1.0 made: 250 more runs, of 400 kB each. */
async function withHistory() {
  const project = createProject('embedded', { dev: script('echo fresh', { closeOnSuccess: true }) });
  cpSync(join(ROOT, 'tests/releases/0.1.0/state'), project.stateDir, { recursive: true });
  const ids = await project.seed(Array.from({ length: 250 }, () => ({ labels: ['dev'] })));
  const printed = await addPastRuns(project, ids, () => 400_000);
  return { project, ids, printed };
}

test('beside a running fleet and a verify, pruning keeps its log short and gives the room back', async () => {
  const { project, ids, printed } = await withHistory();
  const { stateDir } = project;
  const before = sizeOf(stateDir, 'state.db');
  // More than one page of them.
  const listed = (await project.json(['runs', '-n', '250'])).map(({ beadId }: { beadId: string }) => beadId);
  expect(listed).toEqual(ids.toReversed());
  const all = ['bd', 'list', '--all', '--limit', '0'];
  const everyId = (await project.json(all)).map(({ id }: { id: string }) => id);
  expect(everyId).toEqual(expect.arrayContaining(ids));
  expect((await project.ok(all)).split('\n')).toHaveLength(everyId.length);
  expect((await project.ok(['runs'])).split('\n')).toHaveLength(254);

  const up = project.start(['up']);
  await until(() => up.stdout.includes('Dashboard'), 'the fleet', 60_000);
  let longestLog = 0;
  const watching = setInterval(
    () => (longestLog = Math.max(longestLog, sizeOf(stateDir, 'state.db-wal'))),
    2,
  );
  const [pruned] = await Promise.all([project.json(PRUNE), project.ok(['verify'])]).finally(() =>
    clearInterval(watching),
  );
  expect(pruned.bytes).toBeGreaterThanOrEqual(printed);
  expect(longestLog).toBeLessThan(16 * MB);
  expect(before - sizeOf(stateDir, 'state.db') - sizeOf(stateDir, 'state.db-wal')).toBeGreaterThan(
    0.95 * printed,
  );

  const id = await project.ok(['add', 'Afterwards', '-l', 'dev']);
  await until(async () => (await project.json(['runs', id]))[0]?.outcome === 'done', 'a new run', 60_000);
  expect(await project.ok(['logs', id])).toBe('fresh');
  expect(await project.ok(['verify'])).toContain('Intact');
});

test.skipIf(!canMount)('reading, backup and pruning work on a disk without a byte to spare', async () => {
  const { project, ids, printed } = await withHistory();
  const up = project.start(['up']);
  await until(() => sizeOf(project.stateDir, 'reserve') === 16 * MB, 'the reserve', 60_000);
  await up.stop();
  const disk = join(project.base, 'disk');
  mkdirSync(disk);
  const steps = `mount -t tmpfs -o size=160m none "$0" && cp -r .rouse "$0/state" || exit
    cat /dev/zero > "$0/filler" 2>/dev/null
    "$@" add More >&2
    "$@" status > /dev/null && "$@" export > exported && "$@" backup copy > /dev/null || exit
    "$@" prune --older-than 0 >&2 && "$@" verify >&2 && df --output=avail --block-size=1 "$0" | tail -1`;
  const { stdout, stderr } = await project.run([], {
    via: ['unshare', '--map-root-user', '--mount', 'sh', '-c', steps, disk],
    env: { ROUSE_STATE_DIR: join(disk, 'state') },
  });
  expect(stderr).toMatch(/^rouse: .*is full.*\nRemoved \d+ files.*\nIntact/);
  expect(Number(stdout)).toBeGreaterThan(0.95 * printed + 16 * MB);
  expect(readFileSync(join(project.dir, 'exported'), 'utf8')).toContain(ids.at(-1));
  expect(sizeOf(project.dir, 'copy/state.db')).toBeGreaterThan(printed);
});

test('a prune that is killed halfway leaves evidence that verifies, and a second does the rest', async () => {
  const { project } = await withHistory();
  const { db } = await until(
    () => project.ok(['drain']).then(() => openServedStore(project.stateDir)),
    'the store',
    60_000,
  );
  const files = () => db.value<number>('SELECT count(*) FROM blobs')!;
  const all = files();
  // A long read makes it wait, and not fill the disk.
  const reader = openServedStore(project.stateDir)!.db;
  const release = reader.holdSnapshot();
  const pruning = project.start(PRUNE);
  await until(() => sizeOf(project.stateDir, 'state.db-wal') > 8 * MB, 'a long log');
  expect((await pruning.stop('SIGKILL')).status).toBeNull();
  release();
  expect(files()).toBeLessThan(all);
  expect(await project.ok(['verify'])).toContain('Intact');
  expect((await project.json(PRUNE)).files).toBeGreaterThan(0);
  expect(sizeOf(project.stateDir, 'state.db')).toBeLessThan(4 * MB);
  for (const each of [db, reader]) each.close();
});

test('--caches empties what workspaces have filled, but not under a run', async () => {
  const project = createProject();
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=u', '-c', 'user.email=u@example.invalid', ...args], {
      cwd: project.dir,
    });
  git('init', '-qb', 'main');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  const setups = join(project.base, 'setups');
  project.setMap({ dev: agents.entry({ repo: '..', setup: ['sh', '-c', `echo >> '${setups}'`] }, wait) });
  await project.seed([{ labels: ['dev'] }]);
  const drain = project.start(['drain']);
  await until(() => agents.ids().length === 1, 'the agent', 60_000);
  const workDir = join(project.base, 'work', readFileSync(join(project.stateDir, 'project'), 'utf8').trim());
  const [repository] = readdirSync(join(workDir, 'repositories'));
  const caches = [
    join(workDir, 'caches/runs/npm'),
    join(workDir, 'repositories', repository!, 'store/lfs/objects'),
  ];
  for (const dir of caches) {
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'content'), Buffer.alloc(MB));
  }
  const command = ['prune', '--older-than', '30', '--caches'];
  expect(await project.run(command)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('caches are in use'),
  });
  open();
  await drain.ended;
  expect((await project.json([...command, '--dry-run'])).cacheBytes).toBeGreaterThanOrEqual(2 * MB);
  expect(caches.map((dir) => existsSync(dir))).toEqual([true, true]);
  await project.ok(command);
  expect(caches.map((dir) => existsSync(dir))).toEqual([false, false]);

  await project.ok(['add', 'Next', '-l', 'dev']);
  expect((await project.json(['drain'])).runs).toEqual({ done: 1 });
  expect(readFileSync(setups, 'utf8')).toBe('\n\n');
});
