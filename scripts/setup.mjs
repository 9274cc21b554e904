// Usage: node scripts/setup.mjs start|agents|test
//
// Installs what `npm start` or `npm test` needs and does not find. It runs before `npm ci` has,
// so it imports nothing but Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const root = join(import.meta.dirname, '..');

const REDIS = {
  name: 'Redis',
  isInstalled: () => has('redis-server') || has('valkey-server'),
  apt: 'redis-server',
  brew: 'redis',
};
const MARIADB = {
  name: 'MariaDB (which stands in for Dolt under bd)',
  isInstalled: () => has('mariadbd') && has('mariadb'),
  // The core packages hold the programs and start no system service.
  apt: 'mariadb-server-core mariadb-client-core',
  brew: 'mariadb',
};
const CHROMIUM = {
  name: 'Chromium',
  isInstalled: () => ['chromium', 'chromium-browser', 'google-chrome'].some(has),
  apt: 'chromium',
  brew: '--cask chromium',
};
const GIT = { name: 'git', isInstalled: () => has('git'), apt: 'git', brew: 'git' };
const GIT_FILTERS = ['git-lfs', 'git-crypt'].map((name) => ({
  name,
  isInstalled: () => has(name),
  apt: name,
  brew: name,
}));
/** macOS has a sandbox of its own. */
const SANDBOX = (
  process.platform === 'linux'
    ? [
        ['bubblewrap', 'bwrap'],
        ['socat', 'socat'],
      ]
    : []
).map(([name, program]) => ({
  name,
  isInstalled: () => has(program),
  apt: name,
  brew: name,
}));
const IPROUTE = { name: 'iproute2', isInstalled: () => has('ip'), apt: 'iproute2', brew: 'iproute2' };
/** Without its recommended packages this makes systemd nobody's init, and `--no-remove` lets it displace nothing. */
const SYSTEMD = {
  name: 'systemd-analyze',
  isInstalled: () => has('systemd-analyze'),
  apt: '--no-remove systemd',
  brew: 'systemd',
};

const say = (message) => console.error(`setup: ${message}`);
const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));
// Whatever an installer prints is a message, so it goes to stderr.
const succeeds = (line) => spawnSync(line, { shell: true, cwd: root, stdio: [0, 2, 2] }).status === 0;

function has(program) {
  // Debian puts servers in /usr/sbin, which only root has on PATH.
  const directories = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return directories.some((directory) => existsSync(join(directory, program)));
}

/** Compares versions, because a checkout changes the lockfile's date without changing a package. */
function packagesAreCurrent() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(join(root, record))) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson('package-lock.json').packages).every(([path, wanted]) =>
    path in installed ? installed[path].version === wanted.version : path === '' || wanted.optional,
  );
}

/** The line that installs `program` here, and whether it can run without a password that nobody can type. */
function installerFor(program) {
  if (has('apt-get')) {
    const sudo = process.getuid() === 0 ? '' : 'sudo ';
    const install = `env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends`;
    return {
      line: `${sudo}apt-get update -qq; ${sudo}${install} ${program.apt}`,
      canRun: !sudo || (has('sudo') && (process.stdin.isTTY || succeeds('sudo -n true 2>/dev/null'))),
    };
  }
  if (has('brew')) return { line: `brew install ${program.brew}`, canRun: true };
  return undefined;
}

function provide(program) {
  if (program.isInstalled()) return true;
  say(`${program.name} is not installed.`);
  const installer = installerFor(program);
  if (installer?.canRun) {
    say(`Installing it: ${installer.line}`);
    if (succeeds(installer.line) && program.isInstalled()) return true;
  }
  say(
    installer
      ? `Install it with this line, then try again:\n\n  ${installer.line}\n`
      : `Install it with your package manager, then try again. With Homebrew:\n\n  brew install ${program.brew}\n`,
  );
  return false;
}

function provideForStart() {
  if (process.env.REDIS_URL || provide(REDIS)) return true;
  say('Or set REDIS_URL to a Redis that is already running.');
  return false;
}

/** Only Redis, git and the sandbox are essential. The tests that need the rest say so when it is missing. */
function provideForTest() {
  if (![REDIS, GIT, ...SANDBOX].every(provide)) return false;
  if ((has('bd') || has('micromamba')) && !has('dolt')) provide(MARIADB);
  GIT_FILTERS.forEach(provide);
  if (process.platform === 'linux') [IPROUTE, SYSTEMD].forEach(provide);
  if (!process.env.CHROMIUM_PATH) provide(CHROMIUM);
  return true;
}

function providePackages() {
  if (packagesAreCurrent()) return true;
  say('Installing npm packages.');
  return succeeds('npm ci --include=dev --no-audit --no-fund');
}

const providePrograms = {
  start: provideForStart,
  agents: () => [REDIS, ...SANDBOX].every(provide),
  test: provideForTest,
}[process.argv[2]];
if (!providePrograms) say('Usage: node scripts/setup.mjs start|agents|test');
process.exitCode = providePrograms?.() && providePackages() ? 0 : 1;
