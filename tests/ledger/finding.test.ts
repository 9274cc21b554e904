import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findPaths } from '../../shared/config/paths.ts';
import { shellWord } from '../../shared/support/text.ts';
import { createProject } from '../support/project.ts';

const titles = (beads: { title: string }[]) => beads.map(({ title }) => title);

describe('a git worktree', () => {
  test("shares the main checkout's ledger, and so its lock, unless it has a database of its own", () => {
    const { base, dir, write } = createProject();
    write('.beads/metadata.json', '{"backend":"dolt"}');
    write('src/file', '');
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], {
        cwd: dir,
        stdio: 'pipe',
      });
    const worktree = join(base, 'worktree');
    for (const line of ['init', 'add .', 'commit -m first', `worktree add ${worktree}`])
      git(...line.split(' '));
    const foundFrom = (folder: string) => {
      const cwd = vi.spyOn(process, 'cwd').mockReturnValue(folder);
      onTestFinished(() => cwd.mockRestore());
      return findPaths().beadsDir;
    };

    expect(foundFrom(join(worktree, 'src'))).toBe(join(dir, '.beads'));
    mkdirSync(join(worktree, '.beads/embeddeddolt'));
    expect(foundFrom(join(worktree, 'src'))).toBe(join(worktree, '.beads'));
    rmSync(join(worktree, '.beads'), { recursive: true });
    expect(foundFrom(worktree)).toBe(join(dir, '.beads'));
    expect(foundFrom(join(dir, 'src'))).toBe(join(dir, '.beads'));
  });
});

describe('a .beads that br made', () => {
  test('is named as such, with a command that imports it, after which the copy is the ledger', async () => {
    const project = createProject();
    project.write(
      '.beads/metadata.json',
      '\ufeff{\r\n  "database": "beads.db",\r\n  "jsonl_export": "issues.jsonl"\r\n}\r\n',
    );
    const line =
      '{"id":"br-1","title":"From br","status":"open","priority":2,"issue_type":"task","created_at":"2026-01-01T00:00:00Z"}\n';
    const file = project.write('.beads/issues.jsonl', line);

    for (const args of [['status'], ['add', 'One'], ['doctor']]) {
      const { status, stdout, stderr } = await project.run(args);
      expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(`was made by br`)]);
      expect(stdout + stderr).toContain(`ROUSE_LEDGER=embedded rouse import ${shellWord(file)}`);
    }
    await project.ok(['import', file], { env: { ROUSE_LEDGER: 'embedded' } });
    expect(titles(await project.json(['ready']))).toEqual(['From br']);
    expect(readFileSync(file, 'utf8')).toBe(line);
    expect((await project.run(['ready'], { env: { ROUSE_LEDGER: 'br' } })).stderr).toContain(
      "can only be 'embedded'",
    );
  });
});
