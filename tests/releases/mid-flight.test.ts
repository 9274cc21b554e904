import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createBdLedger } from '../support/bd.ts';
import { openFolder } from '../support/folder.ts';
import { createProject, onBothLedgers, type Project } from '../support/project.ts';
import { redisUrl } from '../support/redis.ts';
import { git, leaveInMidFlight, MERGE, readAll, readWithoutFolding, restore } from './mid-flight.ts';

type Read = Awaited<ReturnType<typeof readAll>>;

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
/** The dist/ folder of an earlier release. With it, that release also runs here, and leaves its workspaces behind. */
const EARLIER_DIST = process.env.ROUSE_EARLIER_DIST;

/** Without what bd works out afresh when it imports a bead. */
function essentials({ beads }: Read) {
  return beads
    .map(({ id, title, status, assignee, labels, metadata, close_reason, comments = [] }) => ({
      ...{ id, title, status, assignee, labels, metadata, close_reason },
      comments: comments.map(({ author, text }: Record<string, string>) => [author, text]),
    }))
    .sort((a, b) => a.id.localeCompare(b.id));
}

async function opensWhole(project: Project, before: Read) {
  const now = await readAll(project);
  expect(essentials(now)).toEqual(essentials(before));
  expect(now).toMatchObject({ runs: before.runs, verified: before.verified, events: before.events });
  expect(now.verified).toMatchObject({ ok: true, pruned: expect.toSatisfy((files) => files > 0) });
  expect(await project.ok(['logs', 'beads-pruned'])).toContain('has been pruned');
  expect(await project.ok(['logs', 'beads-landed'])).toContain('Wrote landed');
  expect(await project.json(['questions'])).toMatchObject([{ beadId: 'beads-asks', text: 'Which port?' }]);
  expect(await project.json(['list', '--parked'])).toMatchObject([{ beadId: 'beads-parked', attempts: 2 }]);
  expect(await project.json(['report', '--since', '2020-01-01'])).toMatchObject({
    spend: { runs: before.runs.length },
    beads: expect.arrayContaining([
      expect.objectContaining({ title: 'landed', change: expect.objectContaining({ added: 1 }) }),
    ]),
  });
}

async function drainsToTheEnd(project: Project, before: Read) {
  const names = before.beads.map(({ title }) => title);
  const unmerged = git(project, ['rev-parse', MERGE]).trim();
  await project.ok(['answer', 'beads-asks', '8080']);
  await project.ok(['retry', 'beads-parked']);
  expect(await project.json(['resume'])).toEqual({ roles: ['ops'] });
  if (names.includes('reviewed')) await project.ok(['approve', 'beads-reviewed']);

  const drained = await project.json(['drain'], { env: { ROUSE_LEASE_SECONDS: '5' } });
  expect(drained).toMatchObject({ ok: true, counts: { done: names.length } });
  const starts = readFileSync(join(project.base, 'starts'), 'utf8');
  expect(starts.trim().split('\n').sort(), 'the agents that ran').toEqual([
    'asks',
    'killed',
    'later',
    'parked',
  ]);
  const lines = names.map((name) => `${MERGE}:${name}.txt:work\n`).sort();
  expect(git(project, ['grep', '', MERGE, '--', '*.txt'])).toBe(lines.join(''));
  expect(git(project, ['merge-base', MERGE, unmerged]).trim()).toBe(unmerged);
  expect(await project.json(['verify', '--anchor', before.verified.head.sha256])).toMatchObject({ ok: true });
}

onBothLedgers('a project left in mid-flight', (kind) => {
  test.each(RELEASES)('by %s opens whole, verifies, and drains to the end', async (release) => {
    const project = createProject(kind);
    const folder = join(import.meta.dirname, release, kind);
    expect(statSync(join(folder, 'state/state.db-wal')).size, 'the log that the kill left').toBeGreaterThan(
      0,
    );
    const before = restore(project, folder);
    await opensWhole(project, before);
    await drainsToTheEnd(project, before);
  });

  if (EARLIER_DIST)
    test('by ROUSE_EARLIER_DIST does so in place', async () => {
      const earlier = openFolder({
        createLedger: kind === 'bd' ? createBdLedger : undefined,
        redisUrl: '',
        dist: EARLIER_DIST,
      });
      onTestFinished(earlier.dispose);
      // As under Compose, Redis outlives the upgrade, with the jobs and leases that the earlier release left in it.
      earlier.env.REDIS_URL = redisUrl();
      await leaveInMidFlight(earlier, await earlier.ok(['--version']));
      const before = await readWithoutFolding(earlier);
      for (const name of ['night', 'starts']) rmSync(join(earlier.base, name));
      earlier.upgrade();
      await opensWhole(earlier, before);
      await drainsToTheEnd(earlier, before);
    }, 600_000);
});
