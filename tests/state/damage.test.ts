// A state directory that is deleted, replaced, damaged or read-only.
import { spawnSync } from 'node:child_process';
import {
  closeSync,
  cpSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Database } from '../../shared/store/database.ts';
import { openServedStore } from '../../shared/store/store.ts';
import { gate, loggingAgents } from '../fleet/agents.ts';
import { hasBd } from '../support/bd.ts';
import { processesUnder } from '../support/processes.ts';
import { createProject, onBothLedgers, script, type LedgerKind, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const DEV = { labels: ['dev'] };
const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

async function withOneRun(kind: LedgerKind) {
  const project = createProject(kind, { dev: script('echo said', { closeOnSuccess: true }) });
  const [id] = await project.seed([DEV]);
  await project.ok(['drain']);
  return { project, id: id! };
}

/** A copy with nothing in SQLite's logs, so that damage to a file shows. */
async function copyOf(project: Project, name: string) {
  const dir = join(project.base, name);
  await project.ok(['backup', dir]);
  return { dir, run: (...args: string[]) => project.run([...args, '--state-dir', dir]) };
}

const failsNaming = (text: string) => ({ status: 1, stderr: expect.stringContaining(text) });

describe('under a running fleet', () => {
  async function lose(kind: LedgerKind, how: (project: Project) => void) {
    const project = createProject(kind);
    const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
    project.setMap({ dev: agents.entry({ concurrency: 2 }, wait) });
    await project.seed([DEV, DEV, DEV]);
    const up = project.start(['up']);
    await until(() => agents.ids().length === 2, 'two agents', 60_000);
    how(project);
    open();
    expect(await up.ended).toMatchObject(
      failsNaming('was deleted or replaced while Rouse had it open. Work has stopped'),
    );
    expect(agents.ids()).toHaveLength(2);
    await until(() => processesUnder(project.base).length === 0, 'every process to end');
    expect([...(await project.beads()).values()].map(({ status }) => status)).not.toContain('closed');
    return project;
  }

  test.skipIf(!hasBd)('a deleted state directory stops the work, and no bead closes', async () => {
    const project = await lose('bd', ({ stateDir }) => rmSync(stateDir, { recursive: true }));
    expect(await project.run(['verify'])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('holds no evidence'),
    });
  });

  test('so does one that is replaced by a copy', async () => {
    await lose('embedded', ({ stateDir }) => {
      renameSync(stateDir, `${stateDir}.old`);
      cpSync(`${stateDir}.old`, stateDir, { recursive: true, filter: (path) => !path.endsWith('.sock') });
    });
  });
});

onBothLedgers('a state directory', (kind) => {
  test('whose state.db is garbage, cut short or empty is named, and the ledger still exports', async () => {
    const { project, id } = await withOneRun(kind);
    const damages = {
      garbage: (file: string) => writeFileSync(file, 'Not a database. '.repeat(1000)),
      short: (file: string) => truncateSync(file, statSync(file).size / 2),
      empty: (file: string) => truncateSync(file),
    };
    for (const [name, damage] of Object.entries(damages)) {
      const { dir, run } = await copyOf(project, name);
      damage(join(dir, 'state.db'));
      for (const command of ['status', 'verify'])
        expect(await run(command)).toMatchObject({
          ...failsNaming(`${dir}/state.db is damaged`),
          stdout: '',
        });
      expect(await run('export')).toMatchObject({ status: 0, stdout: expect.stringContaining(id) });
    }
  });

  test.skipIf(!canMount)('that is read-only can be read, and refuses changes', async () => {
    const { project, id } = await withOneRun(kind);
    // With SQLite's logs, as while another process has it open, and without.
    const { db } = openServedStore(project.stateDir)!;
    onTestFinished(() => db.close());
    for (const dir of [project.stateDir, (await copyOf(project, 'copy')).dir]) {
      const mount = 'mount --bind -o ro "$0" "$0" && exec "$@"';
      const options = {
        via: ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, dir],
        env: { ROUSE_STATE_DIR: dir },
      };
      expect((await project.json(['status'], options)).counts.done).toBe(1);
      expect(await project.ok(['export'], options)).toContain(id);
      expect(await project.ok(['verify'], options)).toContain('Intact: 1 record');
      for (const args of [['add', 'More'], ['drain']])
        expect(await project.run(args, options)).toMatchObject(failsNaming(`${dir} is read-only`));
    }
  });
});

test('damage to one page, or to the embedded ledger, names the right file', async () => {
  const { project } = await withOneRun('embedded');
  const cases = [
    ['state.db', 'activity', 'status'],
    ['ledger.db', 'beads', 'list'],
  ] as const;
  for (const [name, table, command] of cases) {
    const { dir, run } = await copyOf(project, table);
    const file = join(dir, name);
    const db = new Database(file, true);
    const page = db.value<number>('SELECT rootpage FROM sqlite_schema WHERE name = ?', table)!;
    db.close();
    const fd = openSync(file, 'r+');
    writeSync(fd, Buffer.alloc(4096, 'x'), 0, 4096, (page - 1) * 4096);
    closeSync(fd);
    expect(await run(command)).toMatchObject(failsNaming(`${file} is damaged`));
    expect(await run('verify')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`${file} is damaged`),
    });
  }

  const { dir, run } = await copyOf(project, 'emptied');
  truncateSync(join(dir, 'ledger.db'));
  for (const command of ['list', 'export'])
    expect(await run(command)).toMatchObject(failsNaming(`${dir}/ledger.db is damaged: it is empty`));
});
