// Git repositories for the benchmarks.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const FILES_PER_FOLDER = 15;

export function shell(cwd: string, text: string, input?: string): string {
  return execFileSync('sh', ['-ec', text], { cwd, input, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Makes `dir` a repository whose `main` has the named paths in one packed commit. */
export function commitStart(dir: string, paths: string): void {
  shell(
    dir,
    `git init -qb main; git config user.name user; git config user.email user@example.invalid
    git add ${paths}; git -c gc.auto=0 commit -qm Start; git gc -q`,
  );
}

/** Files of about 2 kB, three folders deep. */
export function makeRepository(dir: string, files: number): void {
  for (let index = 0; index < files; index++) {
    const folder = Math.floor(index / FILES_PER_FOLDER);
    const path = join(dir, 'src', `p${folder % 40}`, `m${folder}`);
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, `f${index}.ts`), `export const value${index} = ${index};\n`.repeat(60));
  }
  commitStart(dir, 'src');
}
