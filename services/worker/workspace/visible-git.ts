// The `.git` that the programs in a work tree see. It has none of the user's logins, and cannot push.
import { copyFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { writeGitDir, type GitFiles } from '../git/git-dir.ts';
import { identityOf } from '../git/git.ts';
import { hasRealParents } from '../git/raw-path.ts';
import type { Setting } from '../git/user-settings.ts';
import { removeTree } from './files.ts';
import type { WorkTree } from './work-tree.ts';

export interface View {
  head: string;
  branch?: string;
  /** The other side of a merge that is under way. */
  merging?: string;
  actor?: string;
  /** Raw paths that git is to ignore. */
  hidden?: string[];
  /** Another index than the checkout's, and the objects that it needs. */
  staged?: { index: string; objects: string };
}

/** An index's own time tells git which files may have changed unseen within the same second, so it is kept. */
export function copyIndex(from: string, to: string): void {
  copyFileSync(from, to);
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}

function withExcludes(own: GitFiles[string], paths: string[]): Buffer {
  const patterns = paths
    .filter((path) => !path.includes('\n'))
    .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}\n`);
  return Buffer.concat([Buffer.from(own ?? ''), Buffer.from(`\n${patterns.join('')}`, 'latin1')]);
}

function remoteSettings([name, url]: [string, string]): Setting[] {
  return [
    [`remote.${name}.url`, url],
    [`remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`],
    [`remote.${name}.pushurl`, '/dev/null/only-rouse-pushes'],
  ];
}

/** Replaces the `.git` in the tree, and in each submodule. */
export async function writeVisibleGit(tree: WorkTree, view: View): Promise<void> {
  const { head, branch, merging, actor = 'rouse', hidden = [], staged } = view;
  const { objectFormat, objectDirs, files, settings } = tree.repository;
  const gitDir = join(tree.dir, '.git');
  const [landmarks] = await Promise.all([tree.repository.landmarks(), removeTree(gitDir)]);
  const { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } = identityOf(actor);
  writeGitDir(gitDir, {
    objectFormat,
    alternates: [...(staged ? [staged.objects] : []), ...objectDirs],
    settings: [
      ...settings.forWorkTree,
      ...settings.remotes.flatMap(remoteSettings),
      ['user.name', name],
      ['user.email', email],
      ['commit.gpgSign', 'false'],
      ['gc.auto', '0'],
    ],
    files: {
      ...files,
      HEAD: branch ? `ref: refs/heads/${branch}\n` : `${head}\n`,
      ...(branch && { [`refs/heads/${branch}`]: `${head}\n` }),
      MERGE_HEAD: merging && `${merging}\n`,
      'packed-refs': landmarks || undefined,
      'info/exclude': withExcludes(files['info/exclude'], hidden),
    },
  });
  copyIndex(staged?.index ?? tree.index, join(gitDir, 'index'));
  for (const { path, commit, tree: inner } of await tree.submodules()) {
    const inside = hidden.flatMap((each) => (each.startsWith(`${path}/`) ? each.slice(path.length + 1) : []));
    if (inner && hasRealParents(tree.dir, `${path}/.git`))
      await writeVisibleGit(inner, { head: commit, actor, hidden: inside });
  }
}
