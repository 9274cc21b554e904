import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import which from 'which';
import { RouseError } from '../../shared/support/errors.ts';
import { spawnGuarded } from '../../shared/support/guard.ts';
import { newId } from '../../shared/support/ids.ts';
import type { Log } from '../../shared/support/log.ts';
import type { Service } from '../../shared/support/loop.ts';
import { oneLine } from '../../shared/support/text.ts';
import { SECOND, sleep } from '../../shared/support/time.ts';

/** The kernel's limit on the path of a socket is 104 bytes on macOS. */
const LONGEST_SOCKET = 100;

function findRedisServer(): string | undefined {
  return (
    ['redis-server', 'valkey-server'].map((name) => which.sync(name, { nothrow: true })).find(Boolean) ??
    undefined
  );
}

export function requireRedisServer(): string {
  const server = findRedisServer();
  if (server) return server;
  throw new RouseError(
    'unavailable',
    `Rouse needs Redis. Install it ('apt-get install redis-server' or 'brew install redis'), or set REDIS_URL.`,
  );
}

/** A socket's file appears a moment before it takes connections. */
function listens(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** A Redis for this process alone, on a Unix socket. It keeps nothing on disk, and is started again if it dies. */
export async function startPrivateRedis(stateDir: string, log: Log): Promise<Service & { url: string }> {
  const server = requireRedisServer();
  const dir =
    Buffer.byteLength(join(stateDir, 'redis.sock')) > LONGEST_SOCKET ? mkdtempSync('/tmp/rouse-') : stateDir;
  const url = join(dir, 'redis.sock');
  const args = [
    '--port',
    '0',
    '--unixsocket',
    url,
    '--unixsocketperm',
    '700',
    '--save',
    '',
    '--loglevel',
    'warning',
  ];
  let stopping = false;
  let current: ReturnType<typeof spawnGuarded> | undefined;

  const start = async (): Promise<void> => {
    rmSync(url, { force: true });
    const { child, ended } = (current = spawnGuarded([server, ...args], {
      mark: ['ROUSE_REDIS_ID', newId('redis')],
      cwd: dir,
      env: { PATH: process.env.PATH },
      stdin: 'ignore',
    }));
    let said = '';
    for (const stream of [child.stdout, child.stderr])
      stream?.on('data', (chunk) => (said = (said + String(chunk)).slice(-400)));
    while (!(await listens(url))) {
      if (child.exitCode !== null || child.signalCode)
        throw new RouseError('unavailable', `${server} did not start: ${oneLine(said, 400)}`);
      await sleep(2);
    }
    void ended.then(() => (stopping ? undefined : start())).catch((error: Error) => log.error(error.message));
  };
  await start();
  return {
    url,
    async stop() {
      stopping = true;
      current?.stop(SECOND);
      await current?.ended;
      if (dir !== stateDir) rmSync(dir, { recursive: true, force: true });
    },
  };
}
