// Where programs are installed. A confined program may read all of this, so none of it may hold a login or a socket.
import { readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { unique } from '../../../shared/support/lists.ts';
import { isInside, trace } from './paths.ts';

type Variables = Record<string, string>;

const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys'],
  ...['/nix/store', '/gnu/store', '/run/current-system', '/snap', '/home/linuxbrew/.linuxbrew'],
  ...['/var/cache/fontconfig', '/var/lib/ca-certificates'],
  // Often a link into /run.
  '/etc/resolv.conf',
];

/** What root could read in the system's folders. */
export const SYSTEM_SECRETS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-', '/etc/ssl/private', '/etc/redis'],
  ...['rsa', 'ecdsa', 'ed25519'].map((kind) => `/etc/ssh/ssh_host_${kind}_key`),
];

/** Version managers, whose shims on PATH start programs elsewhere in these folders, and git's ignore rules. */
const IN_HOME = [
  ...['.nvm', '.volta', '.fnm', '.nodenv', '.bun/bin', '.bun/install/global', '.deno/bin'],
  ...['.pyenv', '.rbenv', '.rvm', '.rustup', '.cargo/bin', '.cargo/env', '.goenv', 'sdk', '.ghcup'],
  ...['.sdkman', '.jenv', '.asdf', '.tool-versions', '.config/mise/config.toml'],
  ...['mise', 'fnm', 'uv/python', 'uv/tools', 'pipx', 'pnpm/global'].map((name) => `.local/share/${name}`),
  ...['.local/pipx', '.config/git/ignore', '.config/git/attributes'],
];

/** Variables whose values are files or folders that a program must read. */
const NAMES_A_PATH =
  /^(?:NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO|JAVA_HOME|GOROOT|RUSTUP_HOME|PYENV_ROOT|NVM_DIR)$/;

function entriesOf(folder: string): { name: string; isSymbolicLink(): boolean }[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** What belongs to the programs in a folder: their npm packages, or the folders beside `bin`. */
function installationOf(folder: string, home: string): string[] {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (packages) return [packages];
  if (!/^s?bin$/.test(basename(folder))) return [];
  const prefix = dirname(folder);
  // ~/.local/share holds the keyring and the logins of many programs.
  const shared = isInside(join(home, '.local'), prefix) ? [] : ['share', 'ssl/cacert.pem', 'ssl/cert.pem'];
  return ['bin', 'lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg', ...shared].map((name) =>
    join(prefix, name),
  );
}

/** A program's file, by the name that it is given, with its installation. */
export function filesOfProgram(file: string, home: string): string[] {
  const { real, kind } = trace(file);
  return kind === 'file' ? [file, ...installationOf(dirname(real), home)] : [];
}

/** The system, the toolchains in `home`, and all that PATH leads to. `isTrusted`: no confined program writes there. */
export function toolPaths(env: Variables, home: string, isTrusted: (path: string) => boolean): string[] {
  const known = [...SYSTEM, ...IN_HOME.map((name) => join(home, name))];
  const onPath = unique((env.PATH ?? '').split(delimiter))
    .filter((folder) => isAbsolute(folder) && isTrusted(folder))
    .filter((folder) => folder === '/usr/local/bin' || !known.some((top) => isInside(folder, top)))
    .flatMap((folder) => [
      folder,
      ...installationOf(folder, home),
      ...entriesOf(folder).flatMap((entry) =>
        entry.isSymbolicLink() ? filesOfProgram(join(folder, entry.name), home) : [],
      ),
    ]);
  const named = Object.entries(env).flatMap(([name, value]) =>
    NAMES_A_PATH.test(name) && isAbsolute(value) ? value : [],
  );
  return unique([...known, ...onPath, ...named]);
}

/** The folders of the Pythons that the user's uv has installed. */
export function uvPythons(home: string): string[] {
  const folder = join(home, '.local/share/uv/python');
  return entriesOf(folder).flatMap(({ name }) => (name.startsWith('.') ? [] : join(folder, name, 'bin')));
}
