// The merge queue under load: how long `rouse drain` takes to land scripted work, and how many checks that costs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openFolder, script, type Project } from '../tests/support/folder.ts';
import { figure, type Row } from './measure.ts';
import { beads, type Site } from './site.ts';

const MERGE = 'rouse/integration';

interface Load {
  count: number;
  slots: number;
  agentSeconds: number;
  checkSeconds: number;
  /** One bead in so many makes a change that fails the check. */
  badEvery?: number;
}

const FULL: Load = { count: 32, slots: 8, agentSeconds: 3, checkSeconds: 2 };

interface Measured {
  /** From the start of `rouse drain` to its exit. */
  seconds: number;
  /** From the same start until the last good bead has closed. */
  lastGoodSeconds: number;
  checks: number;
}

/** Only fields that every release knows. A bad change is made once: its bead has one attempt. */
function entryFor({ slots, agentSeconds, checkSeconds }: Load): object {
  return script(
    `sleep ${agentSeconds}; sed -n "s/^# $ROUSE_BEAD_ID: //p" "$ROUSE_PROMPT_FILE" > "$ROUSE_BEAD_ID.txt"`,
    {
      repo: '..',
      merge: MERGE,
      verify: ['sh', '-c', `echo >> "$HOME/checks"; sleep ${checkSeconds}; ! grep -lx bad *.txt`],
      closeOnSuccess: true,
      concurrency: slots,
      maxAttempts: 1,
    },
  );
}

async function drainAndVerify(project: Project, { count, badEvery = Infinity }: Load): Promise<Measured> {
  // The bad beads stand in the middle of their eights, so that the last bead of all is a good one.
  const seeds = beads(count, (n) => ({ title: n % badEvery === badEvery / 2 ? 'bad' : 'good' }));
  const good = seeds.flatMap(({ id = '', title }) => (title === 'good' ? id : [])).sort();
  project.write('start.txt', 'start\n');
  const git = (...args: string[]): string =>
    execFileSync('git', args, { cwd: project.dir, env: project.env, encoding: 'utf8' }).trim();
  git('init', '-qb', 'main');
  git('add', 'start.txt');
  git('-c', 'user.name=user', '-c', 'user.email=user@example.invalid', 'commit', '-qm', 'Start');
  await project.seed(seeds);

  const started = Date.now();
  const { stdout, stderr } = await project.run(['drain']);
  const seconds = (Date.now() - started) / 1000;

  const records = [...(await project.beads()).values()] as { id: string; closed_at?: string }[];
  const closed = records.filter(({ closed_at }) => closed_at);
  assert.deepEqual(closed.map(({ id }) => id).sort(), good, `The wrong beads closed.\n${stdout}${stderr}`);
  assert.deepEqual(
    git('grep', '-e', '', MERGE, '--', ':!start.txt').split('\n').sort(),
    good.map((id) => `${MERGE}:${id}.txt:good`).sort(),
  );
  const lastClose = Math.max(...closed.map(({ closed_at = '' }) => Date.parse(closed_at)));
  const checks = readFileSync(join(project.base, 'checks'), 'utf8').length;
  return { seconds, lastGoodSeconds: (lastClose - started) / 1000, checks };
}

async function measure({ redisUrl }: Site, load: Load, dist?: string): Promise<Measured> {
  const project = openFolder({ redisUrl, dist, map: { dev: entryFor(load) } });
  return drainAndVerify(project, load).finally(project.dispose);
}

interface Case {
  work: string;
  load: Load;
  seconds: (measured: Measured) => number;
  /** `ratio` is the other build's time over this one's. */
  goal: (measured: Measured, ratio?: number) => Pick<Row, 'target' | 'met'>;
}

function casesOf(load: Load): Case[] {
  const { count, slots, agentSeconds, checkSeconds } = load;
  return [
    {
      work: `${count} beads, ${slots} slots, ${agentSeconds} s agents, a ${checkSeconds} s check`,
      load,
      seconds: ({ seconds }) => seconds,
      goal: ({ seconds, checks }) => ({
        target: '21 s, 0.5 checks',
        met: seconds <= 21 && checks <= count / 2,
      }),
    },
    {
      work: 'The same with one bad change in eight, until the last good bead closes',
      load: { ...load, badEvery: 8 },
      seconds: ({ lastGoodSeconds }) => lastGoodSeconds,
      goal: (_, ratio) => (ratio === undefined ? {} : { target: '1.3× release 0.1.0', met: ratio >= 1.3 }),
    },
    {
      work: 'A lone bead, beyond the time of its agent and one check',
      load: { ...load, count: 1 },
      seconds: ({ seconds }) => seconds - agentSeconds - checkSeconds,
      goal: ({ checks }) => ({ target: '1 check', met: checks === 1 }),
    },
  ];
}

export async function* landing(site: Site): AsyncGenerator<Row> {
  for (const { work, load, seconds, goal } of casesOf(FULL)) {
    const describe = (measured: Measured): string =>
      `${figure(seconds(measured))} s, ${figure(measured.checks / load.count)} checks a bead`;
    const ours = await measure(site, load);
    const theirs = site.otherDist === undefined ? undefined : await measure(site, load, site.otherDist);
    const ratio = theirs && seconds(theirs) / seconds(ours);
    yield { work, result: describe(ours), ...goal(ours, ratio) };
    if (theirs && ratio)
      yield { work: 'Baseline: the other build', result: `${describe(theirs)}: ${figure(ratio)}× the time` };
  }
}
