import { tmpdir } from 'node:os';
import getPort from 'get-port';
import { Redis } from 'ioredis';
import { startDaemon } from './daemon.ts';
import { findProgram } from './programs.ts';

export interface PrivateRedis {
  url: string;
  /** Shuts down in good order. Safe to repeat. */
  stop(): Promise<void>;
  /** Ends as a crash would. */
  kill(): Promise<void>;
  /** Comes back empty at the same URL, whether it was running or not. */
  restart(): Promise<void>;
  flush(): Promise<void>;
}

/** A Redis on loopback that keeps nothing on disk and belongs to the caller alone. Confined agents need it to have a password. */
export async function startRedis(password = '', moreArgs: string[] = []): Promise<PrivateRedis> {
  const server = findProgram('redis-server', 'valkey-server');
  if (!server) throw new Error('Found no redis-server or valkey-server. `npm test` installs one.');
  const port = await getPort({ host: '127.0.0.1' });
  const url = `redis://${password && `:${password}@`}127.0.0.1:${port}`;
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--requirepass', password];
  const storage = ['--dir', tmpdir(), '--dbfilename', `rouse-never-saved-${port}.rdb`];
  const start = () => startDaemon(server, [...args, ...storage, ...moreArgs], /ready to accept connections/i);
  let daemon = await start();

  return {
    url,
    stop: () => daemon.stop('SIGTERM'),
    kill: () => daemon.stop('SIGKILL'),
    async restart() {
      await daemon.stop('SIGTERM');
      daemon = await start();
    },
    async flush() {
      const client = new Redis(url, { retryStrategy: null });
      await client.flushall().finally(() => client.disconnect());
    },
  };
}
