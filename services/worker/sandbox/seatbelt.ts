// The sandbox on macOS, through Anthropic's sandbox runtime. Seatbelt can deny a path but not put another in its place,
// so the program gets a new HOME, with links to what it may use of the real one.
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { shellWord } from '../../../shared/support/text.ts';
import { STARTED_FILE, type Job, type Launcher, type Wrapped } from './launcher.ts';
import type { Mount } from './layout.ts';
import { isInside } from './paths.ts';
import { createProxy, proxyVariables } from './proxy.ts';

const USERS_FOLDERS = ['/Users', '/Volumes', '/private/tmp', '/private/var/tmp', '/private/var/folders'];
const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/tty', '/dev/dtracehelper'];

async function wrap({ command, env, layout, root, home, hosts }: Job): Promise<Wrapped> {
  const { wrapCommandWithSandboxMacOS } =
    await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
  const sources = (...kinds: Mount['access'][]): string[] =>
    layout.mounts.flatMap(({ access, source }) => (kinds.includes(access) ? source : []));
  const shown = layout.mounts.filter(({ access }) => access !== 'hidden');
  for (const { path, source } of shown) {
    if (!isInside(path, home) || !layout.isOwn(dirname(path)) || path === home) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(source, join(root, path));
  }
  const proxy = hosts && (await createProxy(hosts));
  if (proxy) await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
  const port = (proxy?.server.address() as AddressInfo | undefined)?.port;
  const own = { HOME: join(root, home), TMPDIR: join(root, 'tmp'), ...(port && proxyVariables(port)) };
  const settings = Object.entries(own).map((pair) => pair.join('='));
  const writable = [root, ...DEVICES, ...sources('write')];
  // A denial outranks every allowance, so a hidden folder that holds the workspace cannot be given one.
  const unwritable = sources('hidden').filter((folder) => !writable.some((path) => isInside(path, folder)));
  const line = wrapCommandWithSandboxMacOS({
    command: `: >${shellWord(join(root, STARTED_FILE))}; exec env ${[...settings, ...command].map(shellWord).join(' ')}`,
    needsNetworkRestriction: hosts !== undefined,
    httpProxyPort: port,
    allowLocalBinding: true,
    allowUnixSockets: shown.map(({ source }) => source),
    allowPty: true,
    readConfig: {
      denyOnly: [...USERS_FOLDERS, ...layout.closed],
      allowWithinDeny: [root, ...sources('read', 'write')],
    },
    writeConfig: { allowOnly: writable, denyWithinAllow: unwritable },
  });
  return { command: ['/bin/sh', '-c', `exec ${line}`], env, close: () => proxy?.close() };
}

export const seatbelt: Launcher = {
  wrap,
  complaint: /^sandbox-exec: .*/m,
  fixFor: () => 'Start Rouse outside any other sandbox',
};
