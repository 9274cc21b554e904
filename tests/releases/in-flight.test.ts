// Release 0.1.0 wrote this state directory and repository, and its processes were then killed with four runs open:
//   rs-working   its agent was running
//   rs-checking  its work was pushed, and its check was running
//   rs-stopped   a shutdown had stopped its check, and that ending was recorded but not sealed
//   rs-merged    its work was merged, and that ending was recorded but not sealed
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';

const FIXTURE = join(import.meta.dirname, '0.1.0/in-flight');

test('the runs that 0.1.0 had in flight land once, and only the unfinished agent runs again', async () => {
  const project = createProject();
  const git = (args: string[], input?: Buffer) =>
    execFileSync('git', args, { cwd: project.dir, env: project.env, input, encoding: 'utf8' }).trim();
  const lines = (name: string) => readFileSync(join(project.base, name), 'utf8').trim().split('\n');
  git(['init', '-qb', 'main']);
  git(['fast-import', '--quiet'], readFileSync(join(FIXTURE, 'repository.fast-export')));
  git(['reset', '-q', '--hard']);
  const merged = git(['rev-parse', 'rouse/integration']);
  cpSync(join(FIXTURE, 'state'), project.stateDir, { recursive: true });
  project.write('agents/agent-map.json', readFileSync(join(FIXTURE, 'agent-map.json')));
  project.write('../check.sh', 'git rev-parse HEAD >> "$HOME/checked"');

  const drained = await project.json(['drain'], { env: { ROUSE_LEASE_SECONDS: '5' } });
  expect(drained).toMatchObject({ ok: true, counts: { done: 4 } });
  expect(lines('starts')).toEqual(['rs-working']);
  expect(git(['grep', '-h', '', 'rouse/integration', '--', 'rs-*']).split('\n')).toEqual(
    Array(4).fill('work'),
  );
  expect(
    git(['log', '--format=%s', `${merged}..rouse/integration`])
      .split('\n')
      .sort(),
  ).toEqual(['checking', 'stopped', 'working']);
  expect(lines('checked')).toContain(git(['rev-parse', 'rouse/integration']));
  expect([...(await project.beads()).values()].map((bead) => bead.close_reason)).toEqual(
    Array(4).fill('Written'),
  );
  expect(await project.json(['verify'])).toMatchObject({ ok: true });
});
