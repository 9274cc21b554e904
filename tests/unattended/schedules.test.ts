import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { fireSchedules } from '../../services/ledger/schedules.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { scheduleOf } from '../../shared/config/schedule-fields.ts';
import { DAY, iso, MINUTE } from '../../shared/support/time.ts';
import { openLedger } from '../ledger/open.ts';
import { createProject, onBothLedgers, script, type LedgerKind, type Project } from '../support/project.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';

const log = pino({ level: 'silent' });
const NIGHTLY = { cron: '0 3 * * *', timeZone: 'UTC', title: 'Update', labels: ['dev'] };

async function openSchedule(kind: LedgerKind, fields: object = {}) {
  const opened = await openLedger(kind);
  const at = (time: string | number, more: object = {}, store = opened.store) =>
    fireSchedules(store, [scheduleOf({ ...NIGHTLY, ...fields, ...more })], log, new Date(time).getTime());
  const ids = async () => [...(await opened.project.beads()).keys()];
  return { ...opened, at, ids };
}

onBothLedgers('a schedule', (kind) => {
  test('makes one bead after downtime, whichever replica looks, and none while that is open', async () => {
    const { project, store, at, ids } = await openSchedule(kind, { description: 'All of them', priority: 1 });
    const paths = { stateDir: project.stateDir, mapFile: '', beadsDir: project.ledger?.beadsDir };
    const standby = await openWritableStore(paths, { create: true, agentMap: async () => undefined });
    await at('2030-01-01T12:00Z');
    await at('2030-01-02T02:59:59Z');
    expect(store.view.ids('all')).toEqual([]);

    await Promise.all([store, standby, store].map((replica) => at('2030-01-09T12:00Z', {}, replica)));
    await standby.close();
    await at('2030-01-10T03:00Z');
    const beads = [...(await project.beads()).values()];
    expect(beads).toMatchObject([
      { title: 'Update', description: 'All of them', labels: ['dev'], priority: 1 },
    ]);

    // A firing that was skipped is not made up for, and a close with plain bd is seen.
    await (project.ledger ? project.ledger.bd('close', beads[0].id) : project.ok(['done', beads[0].id]));
    await at('2030-01-10T12:00Z');
    expect(store.view.ids('all')).toHaveLength(1);
    await at('2030-01-11T03:00Z');
    expect(await ids()).toHaveLength(2);
  });

  test('makes no second bead after a crash between the bead and its record, even if the first has closed', async () => {
    const { project, store, at, ids } = await openSchedule(kind);
    await at('2030-01-01T12:00Z');
    const create = store.ledger.create.bind(store.ledger);
    vi.spyOn(store.ledger, 'create').mockImplementationOnce(async (draft, actor) => {
      // On bd, the view has not heard of the bead either.
      const stamps = JSON.stringify(draft.metadata);
      await (project.ledger
        ? project.ledger.bd('create', draft.title, `--metadata=${stamps}`)
        : create(draft, actor));
      throw new Error('Killed');
    });
    await expect(at('2030-01-02T03:00Z')).rejects.toThrow('Killed');
    const [id] = await ids();
    await (project.ledger ? project.ledger.bd('close', id!) : project.ok(['done', id!]));
    await at('2030-01-02T03:01Z');
    expect(await ids()).toEqual([id]);
  });
});

test.each([
  [
    'into summer time, at a time that is skipped',
    '30 2 * * *',
    'Europe/Berlin',
    '2030-03-30',
    ['03-30T01:30', '03-31T01:00', '04-01T00:30'],
  ],
  [
    'out of it, at a time that comes twice',
    '30 2 * * *',
    'Europe/Berlin',
    '2030-10-26',
    ['10-26T00:30', '10-27T00:30', '10-28T01:30'],
  ],
  [
    'into it, at a time that exists',
    '0 9 * * *',
    'America/New_York',
    '2030-03-09',
    ['03-09T14:00', '03-10T13:00', '03-11T13:00'],
  ],
  [
    'into it by half an hour',
    '15 2 * * *',
    'Australia/Lord_Howe',
    '2030-10-04',
    ['10-04T15:45', '10-05T15:30', '10-06T15:15'],
  ],
])('a daily schedule fires once a day across a change %s', async (_, cron, timeZone, day, expected) => {
  const { store, client, at } = await openSchedule('embedded', { cron, timeZone });
  const fired: string[] = [];
  for (let now = Date.parse(day); now < Date.parse(day) + 3 * DAY; now += 15 * MINUTE) {
    await at(now);
    for (const id of store.view.ids('unclosed')) {
      fired.push(iso(now).slice(5, 16));
      await client.close({ id });
    }
  }
  expect(fired).toEqual(expected);
});

test('a look that comes late, in the hour that is repeated, does not fire again', async () => {
  const { store, client, at } = await openSchedule('embedded', {
    cron: '30 2 * * *',
    timeZone: 'Europe/Berlin',
  });
  await at('2030-10-26T12:00Z');
  await at('2030-10-27T01:10Z');
  await client.close({ id: store.view.ids('all')[0]! });
  await at('2030-10-27T01:30Z');
  expect(store.view.ids('all')).toHaveLength(1);
});

test('new times start afresh, and a schedule that returns to the map still waits for its last bead', async () => {
  const { store, at } = await openSchedule('embedded');
  await at('2030-01-01T12:00Z');
  await at('2030-01-05T12:00Z', { cron: '0 13 * * *' });
  expect(store.view.ids('all')).toEqual([]);
  await at('2030-01-05T13:00Z', { cron: '0 13 * * *' });
  await fireSchedules(store, [], log);
  await at('2030-02-01T12:00Z');
  await at('2030-02-02T03:00Z');
  expect(store.view.ids('all')).toHaveLength(1);
});

const makeOverdue = (project: Project, dueAt: number) =>
  tamper(project, `UPDATE facts SET doc = json_set(doc, '$[0].dueAt', ${dueAt}) WHERE key LIKE 'schedules%'`);

test('a running fleet picks up a new schedule, status shows it, and up and drain each work a firing', async () => {
  const dev = script('true', { closeOnSuccess: true });
  const project = createProject('embedded', { dev });
  const fleet = project.start(['up']);
  await until(() => fleet.stdout.includes('Dashboard'), 'the fleet');
  project.setMap({ dev, $schedules: [{ ...NIGHTLY, cron: '0 3 29 2 *', timeZone: 'Europe/Berlin' }] });
  expect(await project.ok(['status'])).toMatch(/Schedules\nUpdate\tnext \w+, 29 Feb \d+, 03:00 CET/);
  const done = async () => (await project.json(['status'])).counts.done;
  await until(async () => (makeOverdue(project, DAY), (await done()) === 1), 'the first firing');
  await fleet.stop();

  makeOverdue(project, 2 * DAY);
  expect(await project.ok(['status'])).toContain('due since Sat, 3 Jan 1970');
  expect(await project.json(['drain'])).toMatchObject({ runs: { done: 1 }, counts: { total: 2 } });
});
