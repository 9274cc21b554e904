import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { standInForClaude } from '../runners/stand-in.ts';
import { createProject } from '../support/project.ts';

/** A user's repository in a scratch home, whose agent is a stand-in for `claude` that runs `work` and closes its bead. */
export function site(work: string, fields: object = {}, grants: object | false = {}) {
  const project = createProject();
  const home = project.base;
  const user = (script: string) =>
    execFileSync('sh', ['-ec', script], {
      cwd: project.dir,
      env: { PATH: process.env.PATH, HOME: home },
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  project.write('../.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  user('git init -qb main; echo start > start.txt; git add start.txt; git commit -qm Start');
  /** The one folder in which confined programs may leave word for the test. */
  const out = join(home, 'out');
  mkdirSync(out);
  standInForClaude(project, `begin\n(\n${work}\n) >&2 </dev/null\nclose; finish`);
  const sandbox = grants && { write: ['~/out'], ...grants };
  const entry = { runner: 'claude', repo: '..', merge: 'rouse/integration', maxAttempts: 1, sandbox };
  project.setMap({ dev: { ...entry, ...fields } });
  return {
    project,
    home,
    out,
    user,
    said: (name: string) =>
      existsSync(join(out, name)) ? readFileSync(join(out, name), 'utf8').trim() : undefined,
    /** Adds a bead, drains, and gives the newest run. */
    async work(env: Record<string, string> = {}) {
      await project.ok(['add', 'Work', '-l', 'dev']);
      await project.run(['drain', '--yes'], { env });
      return (await project.json(['runs']))[0];
    },
  };
}
