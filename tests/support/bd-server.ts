// The SQL server behind a bd that has no embedded Dolt: Dolt itself, or MariaDB standing in for it.
// On MariaDB, beads, claims, edges and comments are still bd's own code; history and remotes are absent.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { Unavailable } from './conda-forge.ts';
import { startDaemon, type Daemon } from './daemon.ts';
import { findProgram } from './programs.ts';

export interface BdServerAddress {
  port: number;
  standIn?: { client: string; socket: string };
}

interface Started {
  address: BdServerAddress;
  daemons: Daemon[];
}

// The data is thrown away, so nothing is synced. With no grant tables, an empty directory will do.
const MARIADB_OPTIONS = [
  '--skip-grant-tables',
  '--skip-networking',
  '--character-set-server=utf8mb4',
  '--collation-server=utf8mb4_bin',
  '--max-connections=500',
  '--debug-no-sync',
  '--innodb-flush-log-at-trx-commit=0',
  '--innodb-doublewrite=0',
  '--innodb-file-per-table=0',
  '--innodb-log-file-size=32M',
];

async function startDolt(dolt: string, dir: string, port: number): Promise<Started> {
  const args = ['sql-server', '--host=127.0.0.1', `--port=${port}`, `--data-dir=${dir}`];
  return { address: { port }, daemons: [await startDaemon(dolt, args, /Server ready/)] };
}

async function startStandIn(dir: string, port: number): Promise<Started> {
  const [server, client] = [findProgram('mariadbd'), findProgram('mariadb')];
  if (!server || !client) throw new Unavailable('This bd needs Dolt or MariaDB. `npm test` installs one.');
  const [data, socket] = [join(dir, 'data'), join(dir, 'sql.sock')];
  mkdirSync(data);
  const places = [`--datadir=${data}`, `--socket=${socket}`, `--tmpdir=${dir}`, `--secure-file-priv=${dir}`];
  const options = ['--no-defaults', `--user=${userInfo().username}`, ...places, ...MARIADB_OPTIONS];
  const relay = join(import.meta.dirname, 'dolt-relay.mjs');
  const daemons = await Promise.all([
    startDaemon(server, options, /ready for connections/),
    startDaemon(process.execPath, [relay, `${port}`, socket], /listening/),
  ]);
  return { address: { port, standIn: { client, socket } }, daemons };
}

export async function startBdServer(): Promise<{ address: BdServerAddress; stop(): Promise<void> }> {
  const port = await getPort({ host: '127.0.0.1' });
  const dir = mkdtempSync(join(tmpdir(), 'rouse-sql-'));
  const removeDir = () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', removeDir);
  const dolt = findProgram('dolt');
  const { address, daemons } = await (dolt ? startDolt(dolt, dir, port) : startStandIn(dir, port));
  return {
    address,
    async stop() {
      await Promise.all(daemons.map((daemon) => daemon.stop()));
      process.off('exit', removeDir);
      removeDir();
    },
  };
}

/** Gives the stand-in the system tables that bd expects in every Dolt database. */
export function prepareDatabase({ standIn }: BdServerAddress, name: string): void {
  if (!standIn) return;
  const input = `
    CREATE DATABASE ${name};
    CREATE TABLE ${name}.dolt_status (table_name TEXT, staged BOOL, status TEXT);
    CREATE TABLE ${name}.dolt_remotes (name TEXT, url TEXT);
    CREATE TABLE ${name}.dolt_ignore (pattern VARCHAR(200), ignored BOOL, PRIMARY KEY (pattern));`;
  execFileSync(standIn.client, ['--no-defaults', `--socket=${standIn.socket}`], { input });
}
