// Proposes `setup` and `verify` from the files that a repository tracks.
import { posix } from 'node:path';
import { shellWord, tryJson } from '../../shared/support/text.ts';

/** Shell commands, to be run in the project's folder. */
export interface Commands {
  setup?: string;
  verify?: string;
}

export interface ProjectFiles {
  /** The project's folder, from the repository's top. Empty for the top itself. */
  folder: string;
  /** Takes a path from the top. Undefined unless git tracks it. */
  read(path: string): string | undefined;
}

const here = (project: ProjectFiles, name: string): string | undefined =>
  project.read(posix.join(project.folder, name));

/** The nearest folder, from the project's own up to the top, that has one of the files. */
function nearest(
  project: ProjectFiles,
  names: string[],
): { folder: string; name: string; text: string } | undefined {
  for (let folder = posix.join(project.folder, '.'); ; folder = posix.dirname(folder)) {
    for (const name of names) {
      const text = project.read(posix.join(folder, name));
      if (text !== undefined) return { folder, name, text };
    }
    if (folder === '.') return undefined;
  }
}

interface Manifest {
  packageManager?: string;
  scripts?: Record<string, string | undefined>;
}

const NODE_INSTALLS: Record<string, string> = {
  'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
  'yarn.lock': 'yarn install --frozen-lockfile',
  'package-lock.json': 'npm ci',
  'npm-shrinkwrap.json': 'npm ci',
};

function node(project: ProjectFiles): Commands | undefined {
  const text = here(project, 'package.json');
  if (text === undefined) return undefined;
  const { packageManager = '', scripts = {} } = (tryJson(text) ?? {}) as Manifest;
  const declared = /^(?:npm|pnpm|yarn)(?=@)/.exec(packageManager)?.[0];
  const lockfiles = Object.keys(NODE_INSTALLS).filter((name) =>
    NODE_INSTALLS[name]?.startsWith(declared ?? ''),
  );
  const lock = nearest(project, lockfiles);
  // Yarn 2 and later write this key, and have renamed the flag.
  const isModernYarn = lock?.name === 'yarn.lock' && lock.text.includes('__metadata:');
  const install = isModernYarn
    ? 'yarn install --immutable'
    : (NODE_INSTALLS[lock?.name ?? ''] ?? `${declared ?? 'npm'} install`);
  const [manager] = install.split(' ');
  // A package of a monorepo also needs what the top declares.
  const up = posix.relative(`/${project.folder}`, `/${lock?.folder ?? project.folder}`);

  const { test = '', pretest = '', build } = scripts;
  const hasTests = test !== '' && !test.includes('no test specified');
  // Tests often load what the build writes, which a clean checkout lacks.
  const needsBuild = build !== undefined && !`${pretest} ${test}`.includes('build');
  const steps = [...(needsBuild ? [`${manager} run build`] : []), ...(hasTests ? [`${manager} test`] : [])];
  return {
    setup: up ? `cd ${shellWord(up)} && ${install}` : install,
    verify: steps.join(' && ') || undefined,
  };
}

function uv(project: ProjectFiles): Commands | undefined {
  const manifest = here(project, 'pyproject.toml');
  const lock = nearest(project, ['uv.lock']);
  if (manifest === undefined || !(lock ?? /^\[(?:tool\.uv|dependency-groups)/m.test(manifest)))
    return undefined;
  const hasPytest = /\bpytest\b/.test(lock?.text ?? manifest);
  return {
    setup: lock ? 'uv sync --frozen' : 'uv sync',
    verify: hasPytest ? 'uv run --no-sync pytest' : undefined,
  };
}

function cargo(project: ProjectFiles): Commands | undefined {
  const manifest = here(project, 'Cargo.toml');
  if (manifest === undefined) return undefined;
  const test = /^\[workspace\]/m.test(manifest) ? 'cargo test --workspace' : 'cargo test';
  // Building once keeps `target` warm. Code that does not compile is for the check to report, and is no failed setup.
  return { setup: `cargo fetch && { ${test} --no-run || true; }`, verify: test };
}

function go(project: ProjectFiles): Commands | undefined {
  return here(project, 'go.mod') === undefined
    ? undefined
    : { setup: 'go mod download', verify: 'go test ./...' };
}

function make(project: ProjectFiles): Commands {
  const makefile =
    here(project, 'GNUmakefile') ?? here(project, 'makefile') ?? here(project, 'Makefile') ?? '';
  const first = (...targets: string[]): string | undefined => {
    const found = targets.find((target) => new RegExp(`^${target}\\s*:(?!=)`, 'm').test(makefile));
    return found && `make ${found}`;
  };
  return { setup: first('setup', 'deps', 'bootstrap'), verify: first('test', 'check') };
}

/** A project in several languages gets the commands of each. `make` fills in what they leave open. */
export function proposeCommands(project: ProjectFiles): Commands {
  const found = [uv, cargo, go, node].flatMap((toolchain) => toolchain(project) ?? []);
  const all = (step: keyof Commands): string | undefined =>
    found.flatMap((commands) => commands[step] ?? []).join(' && ') || make(project)[step];
  return { setup: all('setup'), verify: all('verify') };
}
