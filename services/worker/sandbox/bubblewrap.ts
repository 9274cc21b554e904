// The sandbox on Linux. The program gets its own folder as `/`, and namespaces of its own for users, processes and IPC.
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { shellWord } from '../../../shared/support/text.ts';
import { SandboxError } from './error.ts';
import { landlockPrefix } from './landlock.ts';
import { STARTED_FILE, type Job, type Launcher, type Wrapped } from './launcher.ts';
import type { Mount } from './layout.ts';
import { createProxy, loopbackServices, proxyVariables } from './proxy.ts';

const ENV = '/usr/bin/env';
const PROXY_SOCKET = '.rouse-proxy';
const PROXY_PORT = 3128;

function installed(program: string, packageName: string): string {
  const path = which.sync(program, { nothrow: true });
  if (path) return path;
  throw new SandboxError(
    `The sandbox needs ${packageName}`,
    `Install it ('sudo apt-get install ${packageName}' or 'sudo dnf install ${packageName}')`,
  );
}

function mountArguments({ path, access, source, isFolder }: Mount, root?: string): string[] {
  if (access !== 'hidden') return [access === 'read' ? '--ro-bind' : '--bind', source, path];
  if (!isFolder) return ['--ro-bind', '/dev/null', path];
  if (!root) return ['--tmpfs', path];
  mkdirSync(join(root, path), { recursive: true });
  return ['--bind', join(root, path), path];
}

/** Shell lines that listen on a port inside the sandbox, pass its connections to `address`, and wait until they do. */
function relay(port: number, address: string): string {
  const socat = shellWord(installed('socat', 'socat'));
  const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`;
  return `
(trap '' TERM; exec ${socat} -t 3600 TCP4-LISTEN:${port},bind=127.0.0.1,fork,backlog=512 ${shellWord(address)}) </dev/null >/dev/null 2>&1 &
until grep -q '${listening}' /proc/net/tcp; do
  kill -0 $! 2>/dev/null || { echo 'socat: cannot listen on port ${port}' >&2; exit 1; }
done`;
}

async function restrictNetwork(
  hosts: string[],
  root: string,
): Promise<{ script: string; close: () => void }> {
  const script = [
    relay(PROXY_PORT, `UNIX-CONNECT:/${PROXY_SOCKET}`),
    ...loopbackServices(hosts).map(({ host, port }) =>
      relay(port, `PROXY:127.0.0.1:${host}:${port},proxyport=${PROXY_PORT}`),
    ),
  ].join('');
  const proxy = await createProxy(hosts);
  // A socket's path may have 107 bytes, so the folder is named by a descriptor.
  const folder = openSync(root, 'r');
  const close = (): void => {
    proxy.close();
    closeSync(folder);
  };
  await once(proxy.server.listen(`/proc/self/fd/${folder}/${PROXY_SOCKET}`), 'listening').catch(
    (error: unknown) => {
      close();
      throw error;
    },
  );
  return { script, close };
}

/** Builds a sandbox from a layout. Without `root`, the program's own folder is in memory. */
export function bubblewrapCommand({
  layout,
  root,
  hosts,
}: Pick<Job, 'layout' | 'hosts'> & { root?: string }): string[] {
  return [
    installed('bwrap', 'bubblewrap'),
    ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--die-with-parent'],
    ...(hosts ? ['--unshare-net'] : []),
    ...(root ? ['--bind', root, '/'] : ['--dir', '/tmp']),
    ...['--proc', '/proc', '--dev', '/dev'],
    // Root may write the kernel's settings even without its powers, and some of them name programs for the host to run.
    ...['/proc/sys', '/proc/sysrq-trigger'].flatMap((path) => ['--ro-bind-try', path, path]),
    ...layout.mounts.flatMap((mount) => mountArguments(mount, root)),
    ...(root ? [] : layout.links.flatMap(({ path, target }) => ['--symlink', target, path])),
  ];
}

async function wrap(job: Job): Promise<Wrapped> {
  const { command, cwd, env, root, hosts } = job;
  const sandbox = bubblewrapCommand(job);
  const network = hosts && (await restrictNetwork(hosts, root));
  return {
    // A stop is a SIGTERM to the whole process group. bwrap must outlive it, or the program would lose its grace period.
    command: [
      ...[ENV, '--ignore-signal=TERM', ...sandbox, '--chdir', cwd, '--'],
      ...[ENV, '--default-signal=TERM', ...landlockPrefix()],
      ...['/bin/sh', '-c', `${network?.script ?? ''}\n: >/${STARTED_FILE}; exec "$@"`, 'sh', ...command],
    ],
    env: {
      // Root without its powers cannot give files the owners that an archive names.
      ...(process.getuid?.() === 0 && { TAR_OPTIONS: '--no-same-owner' }),
      ...env,
      ...(hosts && proxyVariables(PROXY_PORT)),
      TMPDIR: '/tmp',
    },
    close: network?.close,
  };
}

export const bubblewrap: Launcher = {
  wrap,
  complaint: /^(?:bwrap|socat|landlock|(?:\/usr\/bin\/)?env): .*/m,
  fixFor(complaint) {
    if (/env: /.test(complaint)) return 'Install GNU coreutils 8.31 or later';
    if (/^socat/.test(complaint))
      return 'List only ports from 1024 up, other than 3128, for this host in "hosts"';
    if (!/namespace|[ug]id map|RTM_NEW|mount proc|slave/i.test(complaint))
      return 'Correct the paths under "sandbox"';
    return (
      "Allow user namespaces (on Ubuntu: 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0'); " +
      'in a container, set ROUSE_BOUNDARY=container'
    );
  },
};
