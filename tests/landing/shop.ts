import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gate, loggingAgents, statusOf } from '../fleet/agents.ts';
import { createProject, type LedgerKind } from '../support/project.ts';
import { until } from '../support/wait.ts';

export const MERGE = 'rouse/integration';
/** An agent's script has its bead in `$id`, and the bead's title in `$name`. */
export const OWN_FILE = 'echo work >> "$name.txt"';

/** A user's repository on `main`, with agents that run `work` and close. The check fails if any .txt file says BROKEN. */
export function shop(work = OWN_FILE, fields: object = {}, kind: LedgerKind = 'embedded') {
  const project = createProject(kind);
  const agents = loggingAgents(project);
  const env = { PATH: process.env.PATH, HOME: project.base };
  const user = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd: project.dir, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  project.write('../.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  project.write(
    'check.sh',
    `echo check >> "$HOME/checks"; test ! -e "$HOME/also.sh" || . "$HOME/also.sh"; ! grep -H BROKEN *.txt\n`,
  );
  user('git init -qb main; echo start > shared.txt; git add check.sh shared.txt; git commit -qm Start');

  const named = `set -e; id=$ROUSE_BEAD_ID; name=$(sed -n "s/^# $id: //p" "$ROUSE_PROMPT_FILE")`;
  const entry = (text: string, more: object = {}) =>
    agents.entry(
      { repo: '..', merge: MERGE, verify: ['sh', 'check.sh'], ...fields, ...more },
      `${named}\n${text}`,
    );
  project.setMap({ dev: entry(work) });
  const checksFile = join(project.base, 'checks');
  return {
    project,
    agents,
    user,
    entry,
    gate: (name?: string) => gate(project, name),
    /** Has the check run this first. */
    inCheck: (script: string) => project.write('../also.sh', `${script}\n`),
    checks: () => (existsSync(checksFile) ? readFileSync(checksFile, 'utf8').split('\n').length - 1 : 0),
    add: (...titles: string[]) =>
      project.seed(titles.map((title) => ({ id: `beads-${title}`, title, labels: ['dev'] }))),
    drain: async () => JSON.parse((await project.run(['drain', '--json'])).stdout),
    show: (path: string) => user(`git show ${MERGE}:${path}`),
    files: () =>
      user(`git ls-tree -r --name-only ${MERGE}`)
        .split('\n')
        .filter((name) => name !== 'check.sh'),
    runs: async (title: string) => (await project.json(['runs', `beads-${title}`])).reverse(),
    closed: (title: string) =>
      until(
        async () => (await statusOf(project, `beads-${title}`)) === 'closed',
        `${title} to close`,
        90_000,
      ),
    why: (title: string) => project.ok(['why', `beads-${title}`]),
    exists: (name: string) => until(() => existsSync(join(project.base, name)), name, 90_000),
  };
}

export const numbered = (count: number) => Array.from({ length: count }, (_, n) => `n${n}x`);
/** Shell that waits until so many agents have come this far. */
export const meet = (count: number) =>
  `mkdir -p "$HOME/met"; touch "$HOME/met/$id"; until [ "$(ls "$HOME/met" | wc -l)" -ge ${count} ]; do sleep 0.05; done`;
