// Installs Rouse outside the checkout and uses it: from its tarball, or from the package that the argument names.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const root = join(import.meta.dirname, '..');
const dir = mkdtempSync(join(tmpdir(), 'rouse-package-'));
const [installed, project] = ['installed', 'project'].map((name) => join(dir, name));
const token = 'a-token-for-the-package-check';
const PATH = [join(installed, 'node_modules/.bin'), process.env.PATH].join(delimiter);
const options = {
  cwd: project,
  env: { PATH, HOME: dir, ROUSE_PORT: '0', ROUSE_TOKEN: token },
  encoding: 'utf8',
};

const npm = (cwd, ...args) =>
  execFileSync('npm', args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
const run = (program, ...args) => execFileSync(program, args, options);

/** Starts a long command, lends `use` a way to fetch from its API, and stops it as Ctrl-C would. */
async function whileUp(command, use) {
  const child = spawn('rouse', [command], {
    ...options,
    timeout: 120_000,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  try {
    const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
    const { origin } = new URL(/http\S+/.exec(line)[0]);
    await use((path) => fetch(origin + path, { headers: { authorization: `Bearer ${token}` } }));
  } finally {
    child.kill('SIGINT');
  }
  assert.equal((await exited)[0], 0);
}

try {
  for (const folder of [installed, project]) mkdirSync(folder);
  const source =
    process.argv[2] ??
    join(dir, npm(root, 'pack', '--silent', '--pack-destination', dir).trim().split('\n').at(-1));
  npm(installed, 'install', '--prefix', installed, '--no-audit', '--no-fund', source);

  await whileUp('demo', async (get) => {
    for (let counts, reviews; !(reviews === 1 && counts.done + reviews === counts.total); await sleep(200))
      ({ counts, reviews } = await (await get('/api/status')).json());
  });
  assert.match(run('rouse', 'init'), /Wrote agents\/dev\/SOUL.md/);
  await whileUp('up', async (get) => {
    const script = /src="([^"]+\.js)"/.exec(await (await get('/')).text())[1];
    for (const path of [script, '/docs', '/jobs']) assert.equal((await get(path)).status, 200, path);
  });
  const session = ['--agent-session-id', 'agt_package'];
  run('hwlab-agent-mgr', 'create', ...session, '--project-id', 'prj_package', '--goal', 'Try the package');
  assert.equal(JSON.parse(run('hwlab-agent-worker', 'dry-run', ...session)).status, 'completed');
  console.log(`The package works on Node ${process.versions.node}.`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
