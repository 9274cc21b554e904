// The peer: ralph-tui gives each task a worktree and merges the results. It has no setup, sandbox or check.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { timed } from './measure.ts';
import { makeRepository, shell } from './repository.ts';
import { assertLanded, descriptionOf, installStandIn, type Task } from './stand-in.ts';

export const RALPH_VERSION = '0.11.0';
const BUN_VERSION = '1.5.0';
// With an older `configVersion`, or none, it would first rewrite this file and download skills.
const CONFIG = 'configVersion = "2.1"\nagent = "claude"\nautoCommit = true\n';

/** Installs it once into the user's cache, and returns the folder of its programs. */
function installRalph(): string {
  const prefix = join(
    process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
    'rouse',
    `ralph-tui-${RALPH_VERSION}`,
  );
  const bin = join(prefix, 'node_modules/.bin');
  if (existsSync(join(bin, 'ralph-tui'))) return bin;
  mkdirSync(prefix, { recursive: true });
  shell(prefix, `npm install --prefix . --no-audit --no-fund ralph-tui@${RALPH_VERSION} bun@${BUN_VERSION}`);
  return bin;
}

/** The seconds from its start to its exit. */
export async function timeRalph(tasks: Task[], files: number, slots: number): Promise<number> {
  const home = mkdtempSync(join(tmpdir(), 'rouse-peer-'));
  const dir = join(home, 'project');
  try {
    const env = { HOME: home, PATH: [installRalph(), installStandIn(home)].join(delimiter) };
    makeRepository(dir, files);
    mkdirSync(join(dir, '.ralph-tui'));
    writeFileSync(join(dir, '.ralph-tui/config.toml'), CONFIG);
    shell(dir, 'git add .ralph-tui; git commit -qm Configure');
    const userStories = tasks.map((task) => ({
      id: task.name,
      title: `Write ${task.name}`,
      description: descriptionOf(task),
      acceptanceCriteria: [],
      priority: 2,
      passes: false,
      dependsOn: task.after ? [task.after] : [],
    }));
    writeFileSync(
      join(dir, 'prd.json'),
      JSON.stringify({ name: 'Plan', description: 'A plan', userStories }),
    );
    const args = `run --prd prd.json --agent claude --headless --no-setup --parallel ${slots} --iterations 0
      --delay 0 --no-notify --no-sandbox --target-branch out`.split(/\s+/);
    let log = '';
    const ms = await timed(async () => {
      log = (await promisify(execFile)('ralph-tui', args, { cwd: dir, env, maxBuffer: 2 ** 28 })).stdout;
    });
    assertLanded(dir, 'out', tasks, log);
    return ms / 1000;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
