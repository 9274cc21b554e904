// Finds the changes that need a person's approval. What is protected is read from the merge branch, never from the change.
import { posix } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { changedFiles } from '../git/diff.ts';
import type { Git } from '../git/git.ts';
import type { Screen } from '../landing/stack.ts';
import { findExecuted, scriptsIn, type Executed } from './executed.ts';

const MAX_LISTED = 100;

const CI_CONFIGURATION = [
  '.github/workflows/**',
  '.github/actions/**',
  '.gitea/workflows/**',
  '.forgejo/workflows/**',
  '.gitlab-ci.yml',
  '.gitlab/ci/**',
  '.circleci/**',
  '.buildkite/**',
  '.woodpecker/**',
  '.woodpecker.y*ml',
  '.ci/**',
  '.drone.yml',
  '.travis.yml',
  'azure-pipelines.y*ml',
  'bitbucket-pipelines.yml',
  'Jenkinsfile',
];

/** As in .gitignore, a glob also covers all that is below a folder of its name, and `!` makes an exception. */
function pathspecsOf(glob: string): string[] {
  const magic = glob.startsWith('!') ? 'top,glob,icase,exclude' : 'top,glob,icase';
  const path = glob.replace(/^!?(?:\.?\/)?/, '').replace(/\/$/, '');
  const isAnchored = /^!?\.?\//.test(glob) || path.includes('/');
  const pattern = isAnchored ? path : `**/${path}`;
  return [`:(${magic})${pattern}`, `:(${magic})${pattern}/**`];
}

const literal = (path: string): string => `:(top,literal,icase)${path}`;

export function protectedChanges(git: Git, agent: Agent, ownFiles: string[], tip: string): Screen {
  const read = async (tree: string, path: string): Promise<string | undefined> => {
    const { ok, stdout } = await git.attempt(['cat-file', 'blob', `${tree}:${path}`]);
    return ok ? stdout : undefined;
  };
  const { protect, verify, setup, cwd = '.' } = agent;
  let executed: Promise<Executed> | undefined;

  return async (before, after) => {
    if (protect)
      return protect.length > 0
        ? (await changedFiles(git, before, after, protect.flatMap(pathspecsOf))).slice(0, MAX_LISTED)
        : [];
    executed ??= findExecuted([verify ?? [], setup ?? []], posix.normalize(cwd), (path) => read(tip, path));
    const { files, scripts } = await executed;
    const whole = [...ownFiles, ...files];
    const found = await changedFiles(git, before, after, [
      ...CI_CONFIGURATION.map((glob) => `:(top,glob)${glob}`),
      ...[...whole, ...scripts.keys()].map(literal),
    ]);
    const named: string[] = [];
    for (const path of found.slice(0, MAX_LISTED)) {
      const names = whole.includes(path) ? undefined : scripts.get(path);
      if (!names) {
        named.push(path);
        continue;
      }
      const [old, now] = (await Promise.all([read(before, path), read(after, path)])).map(scriptsIn);
      for (const name of names) if (old?.[name] !== now?.[name]) named.push(`${path} (the script "${name}")`);
    }
    return named;
  };
}
