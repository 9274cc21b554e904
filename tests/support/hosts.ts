// Hosts for a test, as namespaces of its own. They need Linux but not root, and have no way to any other network.
import { execFileSync, spawnSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { startDaemon } from './daemon.ts';
import { findProgram } from './programs.ts';

const IP = findProgram('ip');

export const canMakeHosts =
  IP !== undefined && spawnSync('unshare', ['--map-root-user', '--net', '--mount', 'true']).status === 0;

/** Where each host finds the server. */
export const SERVER_ADDRESS = '192.0.2.254';

async function startInTest([command, ...args]: string[], ready: RegExp) {
  const daemon = await startDaemon(command!, args, ready);
  onTestFinished(() => daemon.stop());
  return daemon;
}

/** Namespaces last as long as a process is in them. */
async function holdNamespaces(unshare: string[]) {
  const { pid } = await startInTest([...unshare, 'sh', '-c', 'echo ready; exec sleep infinity'], /ready/);
  /** Put before a command, it runs that command on this host. */
  const via = ['nsenter', `--target=${pid}`, '--user', '--preserve-credentials', '--net', '--mount'];
  const run = (...command: string[]) =>
    execFileSync(via[0]!, [...via.slice(1), ...command], { encoding: 'utf8', stdio: 'pipe' });
  const ip = (...lines: string[]) => lines.forEach((line) => run(IP!, ...line.split(' ')));
  ip('link set lo up');
  /** The same as `via`, for a command that is to start in `dir` and not at the root. */
  const inFolder = (dir: string) => [...via, 'env', `--chdir=${dir}`];
  return { pid, via, inFolder, run, ip };
}

/** A server with a cable to each host. It forwards nothing, so the hosts cannot reach each other. */
export async function startServer() {
  const server = await holdNamespaces(['unshare', '--map-root-user', '--net', '--mount']);
  server.ip(`address add ${SERVER_ADDRESS} dev lo`);
  let hosts = 0;
  return {
    inFolder: server.inFolder,
    serve: (command: string[], ready: RegExp) => startInTest([...server.via, ...command], ready),

    /** The folders in `hidden` are empty on the new host. */
    async addHost(hidden: string[]) {
      const [cable, address] = [`to${++hosts}`, `192.0.2.${hosts}`];
      const host = await holdNamespaces([...server.via, 'unshare', '--net', '--mount']);
      server.ip(
        `link add ${cable} type veth peer name eth0 netns ${host.pid}`,
        `address add ${SERVER_ADDRESS} peer ${address} dev ${cable}`,
        `link set ${cable} up`,
      );
      host.ip(`address add ${address} peer ${SERVER_ADDRESS} dev eth0`, 'link set eth0 up');
      for (const dir of hidden) host.run('mount', '-t', 'tmpfs', 'none', dir);
      return host;
    },
  };
}
