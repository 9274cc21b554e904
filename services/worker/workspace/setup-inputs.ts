import { posix } from 'node:path';
import type { WorkspaceFields } from '../../../shared/config/workspace-fields.ts';
import type { Git } from '../git/git.ts';

/** The usual manifests and lockfiles, in any folder. */
const MANIFESTS =
  `package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml pnpm-workspace.yaml
  yarn.lock .yarnrc .yarnrc.yml bun.lock bun.lockb deno.json deno.lock patches/** pyproject.toml uv.lock poetry.lock
  Pipfile Pipfile.lock setup.py setup.cfg requirements*.txt requirements/*.txt Cargo.toml Cargo.lock go.mod go.sum
  go.work Gemfile Gemfile.lock *.gemspec composer.json composer.lock mix.exs mix.lock pom.xml *.gradle *.gradle.kts
  .tool-versions .nvmrc .node-version .python-version rust-toolchain rust-toolchain.toml`.split(/\s+/);

/** By default they also include the files that `setup` names, such as its script. */
function pathspecsOf({ setup = [], setupInputs, cwd = '' }: WorkspaceFields): string[] {
  if (setupInputs) return setupInputs.map((glob) => `:(glob)${posix.normalize(glob)}`);
  const words = setup.flatMap((argument) => argument.split(/[\s;&|'"]+/));
  const named = [...words, ...(words.includes('make') ? ['Makefile'] : [])]
    .filter((word) => word !== '' && !posix.isAbsolute(word) && !/(?:^|\/)\.*$/.test(word))
    .map((word) => posix.join(cwd, word))
    .filter((path) => !path.startsWith('..'));
  // A pattern that ends in a bracket matches a file, and not what is in a folder of that name.
  const exactly = (path: string): string => path.replace(/[\\*?[]/g, '\\$&').replace(/\w$/, '[$&]');
  return [...MANIFESTS.map((name) => `**/${name}`), ...named.map(exactly)].map((glob) => `:(glob)${glob}`);
}

/** Whether `setup` would read the same in both commits. A commit that is gone counts as a difference. */
export async function sameSetupInputs(
  git: Git,
  fields: WorkspaceFields,
  one: string,
  other: string,
): Promise<boolean> {
  const pathspecs = pathspecsOf(fields);
  if (one === other || pathspecs.length === 0) return true;
  return (await git.attempt(['diff-tree', '-r', '--quiet', one, other, '--', ...pathspecs])).ok;
}
