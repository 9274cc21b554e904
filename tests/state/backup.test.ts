import { cpSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RevokedTickets } from '../../services/api/access/revoked-tickets.ts';
import { claimOf, makeTicket } from '../../services/api/access/tickets.ts';
import { Database } from '../../shared/store/database.ts';
import { openServedStore } from '../../shared/store/store.ts';
import { HOUR } from '../../shared/support/time.ts';
import { createProject, ROOT } from '../support/project.ts';
import { until } from '../support/wait.ts';

const COUNT = 1500;

test('a backup of a busy fleet shows one moment, and work goes on from it once it is restored', async () => {
  const project = createProject('embedded', {
    dev: { runner: 'sim', concurrency: 4 },
    last: { runner: 'sim' },
  });
  const chain = (n: number) => ({ id: `rs-${n}`, labels: ['dev'], dependsOn: n < 4 ? [] : [`rs-${n - 4}`] });
  await project.seed([...Array.from({ length: COUNT - 1 }, (_, n) => chain(n)), { labels: ['last'] }]);
  // So that work is left however late the backup comes.
  await project.ok(['pause', 'last']);
  const up = project.start(['up']);
  const live = await until(() => openServedStore(project.stateDir), 'the fleet', 60_000);
  await until(() => live.view.count('done') > 0, 'work', 60_000);
  const backup = join(project.base, 'backups/one');
  await project.ok(['backup', backup]);
  live.db.close();
  await up.stop();
  expect(readdirSync(backup).sort()).toEqual(['.gitignore', 'ledger.db', 'project', 'state.db', 'token']);
  for (const name of ['.', 'state.db', 'token']) expect(statSync(join(backup, name)).mode & 0o077).toBe(0);

  rmSync(project.stateDir, { recursive: true });
  cpSync(backup, project.stateDir, { recursive: true });
  expect(await project.ok(['verify'])).toContain('Intact');
  expect((await project.json(['status'])).counts.done).toBeLessThan(COUNT);
  await project.ok(['resume', 'last']);
  await project.ok(['drain'], { env: { ROUSE_LEASE_SECONDS: '2' } });
  // A bead that had closed without its run, or the other way round, would be missing here or be there twice.
  const done = (await project.json(['runs', '--outcome', 'done'])).map(
    ({ beadId }: { beadId: string }) => beadId,
  );
  expect([done.length, new Set(done).size]).toEqual([COUNT, COUNT]);
  expect(await project.ok(['verify'])).toContain('Intact');
});

test('a browser that has logged out is still logged out in a backup', async () => {
  const project = createProject();
  await project.ok(['add', 'Work']);
  const claim = claimOf(makeTicket('token', 'browser', HOUR));
  new RevokedTickets(project.stateDir).add(claim);
  const backup = join(project.base, 'backup');
  await project.ok(['backup', backup]);
  expect(new RevokedTickets(backup).has(claim)).toBe(true);
});

test('a backup overwrites nothing, and does not upgrade what it copies', async () => {
  const project = createProject();
  const backup = join(project.base, 'backup');
  expect(await project.run(['backup', backup])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('nothing to back up'),
  });
  const released = join(ROOT, 'tests/releases/0.1.0/state');
  cpSync(released, project.stateDir, { recursive: true });
  await project.ok(['backup', backup]);
  const bytesIn = (dir: string) => readFileSync(join(dir, 'state.db'));
  expect(bytesIn(project.stateDir).equals(bytesIn(released))).toBe(true);
  const copy = new Database(join(backup, 'state.db'), true);
  expect(copy.value('PRAGMA user_version')).toBe(1);
  copy.close();
  expect(await project.run(['backup', backup])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is not empty'),
  });
  expect(await project.ok(['verify', '--state-dir', backup])).toContain('Intact: 4 records');
});
