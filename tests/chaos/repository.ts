// A remote, the project's clone of it, and a second clone in which the person works.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Project } from '../support/folder.ts';

/** `local`: the map names the project's own clone, and its `base` is on the remote. `url`: it names the remote. */
export const LAYOUTS = ['local', 'url'] as const;
export type Layout = (typeof LAYOUTS)[number];

const FIRST_COMMIT = `
for folder in broken flaky clash notes build $(seq -f work/%g 0 15); do mkdir -p $folder; : >$folder/.keep; done
echo 0 >deps.lock; echo start >shared.txt; printf 'installed/\\nbuild/junk\\n' >.gitignore
git add .; git commit -qm Start; git push -q origin main`;

export async function createRepository(project: Project, layout: Layout) {
  const { base } = project;
  const [remote, clone] = [join(base, 'remote.git'), join(base, 'person')];
  const url = `remote.invalid:${remote}`;
  /** Where Rouse keeps its branches. */
  const home = layout === 'url' ? remote : join(project.dir, '.git');
  const shellIn = (cwd: string) => async (script: string) => {
    const env = { PATH: process.env.PATH, HOME: base };
    const options = { cwd, env, maxBuffer: 2 ** 28, timeout: 60_000 };
    return (await promisify(execFile)('sh', ['-ec', script], options)).stdout.trim();
  };
  project.write(
    '../.gitconfig',
    '[user]\nname = Person\nemail = person@example.invalid\n[init]\ndefaultBranch = main\n' +
      '[core]\nlogAllRefUpdates = always\n[gc]\nauto = 0\n',
  );
  await shellIn(base)(
    `git init -q --bare remote.git; git clone -q remote.git person; cd person ${FIRST_COMMIT}`,
  );
  await shellIn(project.dir)(`git init -q; git fetch -q '${remote}' main; git remote add origin '${url}'`);
  return {
    fields: layout === 'url' ? { repo: url, base: 'main' } : { repo: '..', base: 'origin/main' },
    home,
    remote,
    inClone: shellIn(clone),
    inHome: shellIn(home),
  };
}

export type Repository = Awaited<ReturnType<typeof createRepository>>;
