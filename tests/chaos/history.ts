// Reads from git itself, and from no record of Rouse's, all that has happened to the merge branch.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MERGE } from './graph.ts';
import type { Repository } from './repository.ts';

export interface Commit {
  parents: string[];
  /** Its trailers `Bead:`, `Reverts:` and `Run:`. */
  bead?: string;
  reverts?: string;
  run?: string;
}

/** One entry of the merge branch's reflog, with the paths that it added (A), changed (M) and deleted (D). */
export interface Move {
  from: string;
  to: string;
  changes: [status: string, path: string][];
}

export interface History {
  commits: Map<string, Commit>;
  moves: Move[];
  /** Every commit that `main` has been at. */
  bases: Set<string>;
  /** What the merge branch holds in the end, by path. An empty file is left out. */
  files: Map<string, string>;
  /** The runs whose work is on their bead's own branch. */
  pushedRuns: Set<string>;
}

const TRAILERS = ['Bead', 'Reverts', 'Run'].map((key) => `%(trailers:key=${key},valueonly,separator=%x20)`);

const reflog = (gitDir: string, branch: string) =>
  readFileSync(join(gitDir, 'logs/refs/heads', branch), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(' ', 2) as [from: string, to: string]);

export async function readHistory({ home, remote, inHome }: Repository): Promise<History> {
  const lines = async (script: string) => (await inHome(script)).split('\n').filter(Boolean);
  const steps = reflog(home, MERGE)
    .slice(1)
    .filter(([from, to]) => from !== to);
  const commits = new Map<string, Commit>();
  for (const line of await lines(`git log --reflog --format='%H|%P|${TRAILERS.join('|')}'`)) {
    const [id, parents, bead, reverts, run] = line.split('|');
    commits.set(id!, { parents: parents!.split(' '), bead, reverts, run });
  }

  const moves: Move[] = [];
  writeFileSync(join(home, 'steps'), steps.map(([from, to]) => `${to} ${from}\n`).join(''));
  for (const line of await lines('git diff-tree --stdin --always -r --no-renames --name-status <steps')) {
    if (line.includes('\t')) moves.at(-1)!.changes.push(line.split('\t') as [string, string]);
    else moves.push({ from: steps[moves.length]![0], to: line, changes: [] });
  }

  const contents = await lines(`git grep '' ${MERGE}`);
  return {
    commits,
    moves,
    bases: new Set(reflog(remote, 'main').map(([, to]) => to)),
    files: new Map(contents.map((line) => line.split(':').slice(1) as [string, string])),
    pushedRuns: new Set(await lines(`git log --branches='rouse/beads/*' --format='${TRAILERS[2]}'`)),
  };
}
