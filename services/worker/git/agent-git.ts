// Reads the `.git` that an agent has written. No git is ever run with it as its repository: its
// settings, hooks and filters are the agent's, and Rouse's own git is not confined.
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { isFolder, isRegularFile } from './raw-path.ts';
import { transfer } from './transfer.ts';

const MAX_FILE_BYTES = 64 * 2 ** 20;
const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** Where an agent left its commits. */
export interface AgentRefs {
  head?: string;
  /** The other side of a merge that it has not concluded. */
  merging: string[];
  /** Commits by the names of their branches. */
  branches: Map<string, string>;
  stashes: string[];
}

/** Empty for a link, a pipe or anything else that no git would have written. */
function linesOf(file: string): string[] {
  if (!isRegularFile(file) || lstatSync(file).size > MAX_FILE_BYTES) return [];
  return readFileSync(file, 'utf8').split('\n');
}

function* looseBranches(heads: string, prefix = ''): Generator<[string, string]> {
  for (const name of isFolder(heads) ? readdirSync(heads) : []) {
    yield* looseBranches(join(heads, name), `${prefix}${name}/`);
    const [commit] = linesOf(join(heads, name));
    if (commit && !name.endsWith('.lock')) yield [prefix + name, commit];
  }
}

export function readAgentRefs(gitDir: string): AgentRefs {
  const read = (path: string): string[] => (isFolder(gitDir) ? linesOf(join(gitDir, path)) : []);
  const isId = (text = ''): boolean => OBJECT_ID.test(text);
  const packed = read('packed-refs').flatMap((line): [string, string][] => {
    const [, commit = '', name] = /^(\w+) refs\/heads\/(.*)$/.exec(line) ?? [];
    return name ? [[name, commit]] : [];
  });
  const all = new Map([...packed, ...looseBranches(join(gitDir, 'refs/heads'))]);
  const [headLine = ''] = read('HEAD');
  const head = all.get(headLine.replace('ref: refs/heads/', '')) ?? headLine;
  return {
    head: isId(head) ? head : undefined,
    merging: read('MERGE_HEAD').filter(isId),
    branches: new Map([...all].filter(([, commit]) => isId(commit))),
    stashes: read('logs/refs/stash')
      .map((line) => line.split(' ')[1] ?? '')
      .filter(isId),
  };
}

/** Copies the agent's commits to where `git` writes its objects. False if they are too damaged to read. */
export async function importCommits(
  git: Git,
  gitDir: string,
  commits: string[],
  known: string[],
): Promise<boolean> {
  const fresh = commits.filter((commit) => !known.includes(commit));
  if (fresh.length === 0) return true;
  const reader = git.with({
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, 'objects')) },
  });
  return transfer(reader, git, [...fresh, ...known.map((commit) => `^${commit}`)]).then(
    () => true,
    () => false,
  );
}
