// What confinement adds to a run: the same beads, one at a time, with the sandbox on and off.
import { execFileSync } from 'node:child_process';
import type { Project } from '../tests/support/folder.ts';
import { figure, median, type Row } from './measure.ts';
import { beads, inProject, timeDrain, type Site } from './site.ts';

const [BEADS, ROUNDS, TARGET_MS] = [20, 5, 100];
const AGENT = {
  runner: 'command',
  command: ['sh', '-c', 'echo work > "$ROUSE_BEAD_ID"'],
  closeOnSuccess: true,
};
const CHECKED = { repo: '..', verify: ['true'] };

const CASES: [work: string, fields: object, sandbox: true | object][] = [
  ['An agent', {}, true],
  ['An agent and a check, in a repository', CHECKED, true],
  ['An agent, with `hosts`', {}, { hosts: ['example.com'] }],
];

function makeRepository({ dir, env }: Project): void {
  const script =
    'git init -qb main; git -c user.name=u -c user.email=u@example.invalid commit -q --allow-empty -m Start';
  execFileSync('sh', ['-ec', script], { cwd: dir, env });
}

function msPerRun(site: Site, entry: object): Promise<number> {
  const map = { dev: { ...AGENT, concurrency: 1, ...entry } };
  return inProject(site, 'embedded', map, beads(BEADS), async (project) => {
    makeRepository(project);
    return (await timeDrain(project, 'one command', BEADS)).ms / BEADS;
  });
}

export async function* sandbox(site: Site): AsyncGenerator<Row> {
  for (const [work, fields, setting] of CASES) {
    const [plain, added]: [number[], number[]] = [[], []];
    // In turns, so that other load on the machine weighs on both alike.
    for (let round = 0; round < ROUNDS; round++) {
      const off = await msPerRun(site, { ...fields, sandbox: false });
      plain.push(off);
      added.push((await msPerRun(site, { ...fields, sandbox: setting })) - off);
    }
    yield {
      work,
      result: `${figure(median(added))} ms more than the ${figure(median(plain))} ms of an unconfined run`,
      target: `under ${TARGET_MS} ms more`,
      met: median(added) < TARGET_MS,
    };
  }
}
