// Ledgers and fleets of unusual shapes.
import type { SeedBead } from '../tests/support/bd-seed.ts';
import { wrapBd } from '../tests/support/bd-wrapper.ts';
import { figure, rate, type Row } from './measure.ts';
import {
  beads,
  commandMap,
  inProject,
  SIM,
  startFleet,
  timeDrain,
  type AgentMap,
  type Kind,
  type Site,
} from './site.ts';

const id = (n: number): string => `beads-n${n}x`;
const range = (count: number): number[] => [...Array(count).keys()];
const TRUE = commandMap(['true'], 16);
const OWN_REASON = commandMap(['sh', '-c', 'bd close $ROUSE_BEAD_ID --reason "Did $ROUSE_BEAD_ID"'], 16);
const comments = range(1000).map((n) => ({
  issue_id: id(0),
  author: 'ada',
  text: `Comment ${n}`,
  created_at: '2026-01-01T00:00:00Z',
}));

const SHAPES: [name: string, kind: Kind, map: AgentMap, seeds: () => SeedBead[]][] = [
  ['5,000 independent beads', 'embedded', SIM, () => beads(5000)],
  [
    '5,000 beads that wait for one',
    'embedded',
    SIM,
    () => beads(5000, (n) => ({ dependsOn: n > 0 ? [id(0)] : [] })),
  ],
  [
    'One bead that waits for 5,000',
    'embedded',
    SIM,
    () => beads(5001, (n) => ({ dependsOn: n === 5000 ? range(n).map(id) : [] })),
  ],
  [
    '100 layers of 50, each bead after 5 of the last',
    'embedded',
    SIM,
    () =>
      beads(5000, (n) => ({
        dependsOn: n < 50 ? [] : range(5).map((k) => id(n - (n % 50) - 50 + ((n + k * 7) % 50))),
      })),
  ],
  [
    '5,000 beads in 50 roles',
    'embedded',
    Object.fromEntries(range(50).map((n) => [`role${n}`, { runner: 'sim', concurrency: 8 }])),
    () => beads(5000, (n) => ({ labels: [`role${n % 50}`] })),
  ],
  [
    '5,000 beads with 1,000 labels',
    'embedded',
    SIM,
    () => beads(5000, (n) => ({ labels: ['dev', `topic${n % 1000}`] })),
  ],
  [
    '2,000 descriptions of 50 kB',
    'embedded',
    SIM,
    () => beads(2000, () => ({ description: 'word '.repeat(10_000) })),
  ],
  ['500 runs of `true`', 'embedded', TRUE, () => beads(500)],
  [
    'The same, one bead with 1,000 comments',
    'embedded',
    TRUE,
    () => beads(500, (n) => (n === 0 ? { comments } : {})),
  ],
  ['200 agents that close with a reason of their own', 'embedded', OWN_REASON, () => beads(200)],
  ['200 agents that close with a reason of their own', 'bd', OWN_REASON, () => beads(200)],
];

export async function* shapes(site: Site): AsyncGenerator<Row> {
  for (const [name, kind, map, make] of SHAPES) {
    const seeds = make();
    const { ms } = await inProject(site, kind, map, seeds, (project) =>
      timeDrain(project, 'one command', seeds.length),
    );
    yield { work: `${name}, ${kind}`, result: rate(seeds.length, ms) };
  }

  yield await inProject(site, 'bd', SIM, beads(1000), async (project) => {
    const slow = project.ledger && wrapBd(project.ledger);
    slow?.setFault({ kind: 'delay', ms: 300 });
    Object.assign(project.env, slow?.env);
    return {
      work: '1,000 beads on a bd that takes 300 ms more a call',
      result: rate(1000, (await timeDrain(project, 'one command', 1000)).ms),
    };
  });

  const quiet = { id: 'beads-quiet', labels: ['qa'], dependsOn: [id(100)] };
  yield await inProject(
    site,
    'bd',
    { ...SIM, qa: { runner: 'sim' } },
    [...beads(2000), quiet],
    async (project) => {
      const fleet = await startFleet(project, 'one command');
      await fleet.done(2001);
      const closedAt = (bead: string): number =>
        Date.parse(fleet.store.runs.list({ beadId: bead })[0]?.finishedAt ?? '');
      const [wait, rest] = [quiet.id, id(1999)].map(
        (bead) => (closedAt(bead) - closedAt(id(100))) / 1000,
      ) as [number, number];
      return {
        work: "A quiet role's bead beside a role with 2,000, bd",
        result: `done ${figure(wait)} s after it became ready; the busy role went on for ${figure(rest)} s`,
      };
    },
  );
}
