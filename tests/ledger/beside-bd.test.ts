// The whole fleet, and `doctor`, beside a bd that is slow or works against them.
import { readdirSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CONTRACT } from '../../cli/doctor/contract/clauses.ts';
import type { Finding } from '../../cli/doctor/finding.ts';
import type { imitate } from '../support/bd-imitation.ts';
import { drainOnSlowBd } from '../support/bd-slow-drain.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { canImitate, hasBd } from '../support/bd.ts';
import { createProject } from '../support/project.ts';
import { until } from '../support/wait.ts';

const SIM = { dev: { runner: 'sim', concurrency: 16 } };
const DEV = { labels: ['dev'] };

describe.skipIf(!canImitate)('a fleet', () => {
  test('asks a slow bd for little at a time, and lets a person in between', async () => {
    const project = createProject('bd', SIM);
    await project.seed(Array.from({ length: 4 }, () => DEV));
    const { calls, visits, ...facts } = await drainOnSlowBd(project, { callMs: 0, idMs: 1400 });
    expect(facts).toMatchObject({ killed: 0, runs: 4, beadsRun: 4, unclosed: 0 });
    const claims = calls.filter(({ args }) => args.includes('--claim'));
    expect(Math.max(...claims.map(({ args }) => args.length - args.indexOf('--') - 1))).toBeLessThanOrEqual(
      2,
    );
    expect(visits.some(({ unclosed }) => unclosed > 0 && unclosed < 4)).toBe(true);
  }, 300_000);

  test("parks a bead after its third close that is undone at once, and a person's reopening still works", async () => {
    const project = createProject('bd', SIM, { version: '0.62.0', undoesCloses: true });
    const ledger = project.ledger as ReturnType<typeof imitate>;
    const [id] = (await project.seed([DEV])) as [string];
    const state = async () => [ledger.json('show', id)[0]!.status, (await project.json(['runs'])).length];
    await project.run(['drain']);
    expect(await state()).toEqual(['blocked', 3]);
    expect(await project.ok(['why', id])).toContain('reopened at once each time');

    ledger.change({ undoesCloses: false });
    for (const runs of [4, 5]) {
      ledger.bd('update', id, '--status=open');
      await project.ok(['drain']);
      expect(await state()).toEqual(['closed', runs]);
    }
  });
});

test.skipIf(!hasBd)('beside a fleet, `status` and `why` answer without calling bd', async () => {
  const project = createProject('bd', SIM);
  const [id] = (await project.seed([{ labels: ['nobody'] }])) as [string];
  const up = project.start(['up']);
  await until(async () => (await project.json(['status'])).ledger.syncedAt, 'the first poll', 60_000);
  const wrapper = wrapBd(project.ledger!);
  const options = { env: wrapper.env };
  expect((await project.json(['status'], options)).counts).toMatchObject({ ready: 1 });
  expect(await project.json(['why', id], options)).toMatchObject({ code: 'unrouted' });
  expect(wrapper.calls()).toEqual([]);

  await up.stop();
  project.ledger!.bd('close', id);
  expect((await project.json(['status'], options)).counts).toMatchObject({ ready: 0, done: 1 });
});

describe.skipIf(!canImitate)('doctor', () => {
  test('with --ledger runs the contract on a ledger of its own, and leaves nothing behind', async () => {
    const project = createProject('bd', undefined, {
      version: '1.3.0',
      embedded: true,
      ignoresAllowStale: true,
    });
    const TMPDIR = join(project.base, 'tmp');
    mkdirSync(TMPDIR);
    const env = { TMPDIR, BEADS_DB: project.ledger!.beadsDir };
    const { status, stdout } = await project.run(['doctor', '--ledger', '--json'], { env });
    const findings: Finding[] = JSON.parse(stdout);

    expect(findings[0]!.detail).toMatch(/^1\.3\.0 .* on embedded Dolt/);
    expect(findings.filter(({ check }) => check === 'contract')).toHaveLength(Object.keys(CONTRACT).length);
    // This imitation has one fault, to show that a clause can fail.
    expect([status, findings.filter(({ ok }) => !ok).map(({ detail }) => detail)]).toEqual([
      1,
      [expect.stringMatching(/^exports what it holds.*did not arrive/s)],
    ]);
    expect(findings.at(-1)!.detail).toMatch(/^update +\d+\.\d+ s on average/m);
    expect([project.ledger!.bd('export', '--all'), readdirSync(TMPDIR)]).toEqual(['', []]);
  }, 300_000);

  test('says so when Rouse would start a bead that `bd ready` does not offer', async () => {
    const project = createProject('bd', SIM);
    const [id] = await project.seed([DEV]);
    const wrapper = wrapBd(project.ledger!);
    wrapper.setFault({ kind: 'text', text: '[]', only: ['ready'] });
    const { stdout } = await project.run(['doctor', '--json'], { env: wrapper.env });
    expect((JSON.parse(stdout) as Finding[]).find(({ check }) => check === 'ledger')).toMatchObject({
      ok: false,
      detail: expect.stringContaining(`would start ${id}`),
    });
  });

  test("says so when the user's own bd is routed to another ledger", async () => {
    const [project, other] = [createProject('bd', SIM), createProject('bd')];
    const [id] = await other.seed([{}]);
    writeFileSync(join(project.ledger!.beadsDir, 'config.yaml'), `routing:\n  default: ${other.dir}\n`);
    const findings: Finding[] = JSON.parse((await project.run(['doctor', '--json'])).stdout);
    expect(findings.find(({ check }) => check === 'ledger')).toMatchObject({
      ok: false,
      detail: expect.stringContaining(`offers ${id}, from another ledger`),
    });
  });
});
