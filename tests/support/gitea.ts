// A real Gitea on loopback, with SQLite. It is the one on PATH, or else conda-forge's.
import { execFile } from 'node:child_process';
import { chmodSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import getPort from 'get-port';
import { fromCondaForge } from './conda-forge.ts';
import { startDaemon } from './daemon.ts';
import { findProgram } from './programs.ts';
import { until } from './wait.ts';

const VERSION = '1.25.5';
const NOBODY = '65534';
export const PASSWORD = 'only-for-this-test';

export const hasGitea = findProgram('gitea', 'micromamba') !== undefined;

const settings = (dir: string, port: number) => `
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
; So that a few reviews already take several pages.
MAX_RESPONSE_ITEMS = 2
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
logger.router.MODE =
`;

export async function startGitea() {
  const dir = mkdtempSync(join(tmpdir(), 'rouse-gitea-'));
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const [bin, config] = [join(dir, 'gitea'), join(dir, 'app.ini')];
  // Gitea refuses to run as root, and another user cannot read root's cache.
  copyFileSync(findProgram('gitea') ?? fromCondaForge('gitea', VERSION), bin);
  writeFileSync(config, settings(dir, port));
  const isRoot = process.getuid?.() === 0;
  if (isRoot) [dir, config].forEach((path) => chmodSync(path, 0o777));
  const asUser = isRoot ? ['setpriv', '--reuid', NOBODY, '--regid', NOBODY, '--clear-groups'] : [];
  const start = [
    '-i',
    `PATH=${process.env.PATH}`,
    `HOME=${dir}`,
    'USER=gitea',
    ...asUser,
    bin,
    '--config',
    config,
  ];
  const gitea = (...args: string[]) => promisify(execFile)('env', [...start, ...args], { cwd: dir });

  const daemon = await startDaemon('env', ['-C', dir, ...start, 'web'], /Starting new Web server/);
  await until(async () => (await fetch(`${url}/api/v1/version`)).ok, 'Gitea to answer');
  const account = (name: string) => ({
    username: name,
    password: PASSWORD,
    email: `${name}@example.invalid`,
  });
  const flags = Object.entries(account('site')).map(([name, value]) => `--${name}=${value}`);
  await gitea('admin', 'user', 'create', '--admin', '--must-change-password=false', ...flags);

  /** Calls the API as a user, and throws unless that succeeds. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  async function api(user: string, route: string, body?: object): Promise<any> {
    const [method, path] = route.split(' ');
    const authorization = `Basic ${btoa(`${user}:${PASSWORD}`)}`;
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  return {
    url,
    api,
    addUser: (name: string) =>
      api('site', 'POST /admin/users', { ...account(name), must_change_password: false }),
    async tokenOf(user: string): Promise<string> {
      const scopes = ['write:repository', 'write:issue'];
      return (await api(user, `POST /users/${user}/tokens`, { name: crypto.randomUUID(), scopes })).sha1;
    },
    async stop() {
      await daemon.stop();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type GiteaServer = Awaited<ReturnType<typeof startGitea>>;
