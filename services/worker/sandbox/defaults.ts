// What every confined program may read, and what none may.
import { tmpdir } from 'node:os';
import { isAbsolute } from 'node:path';
import { layOut, type Layout, type PathRules } from './layout.ts';
import { isInside, trace } from './paths.ts';
import { filesOfProgram, SYSTEM_SECRETS, toolPaths } from './tools.ts';

const SHARED_FOLDERS = ['/', '/home', '/run', '/tmp', '/var/tmp'];

/** Adds to `rules` the system, the toolchains, and what it takes to start the command. */
export function layoutFor(
  rules: PathRules,
  { command, env }: { command: readonly string[]; env: Record<string, string> },
  home: string,
): Layout {
  const written = rules.write.map((path) => trace(path).real);
  const isTrusted = (path: string): boolean => {
    const { real, links } = trace(path);
    const steps = [real, ...links.map((link) => link.path)];
    return !steps.some((step) => written.some((folder) => isInside(step, folder)));
  };
  // A file that the map names in a command, such as a script, is meant to be read.
  const named = command.filter((word) => isAbsolute(word) && isTrusted(word));
  return layOut({
    ...rules,
    tools: [
      ...toolPaths(env, home, isTrusted),
      ...named.flatMap((file) => filesOfProgram(file, home)),
      ...rules.tools,
    ],
    personal: [...SHARED_FOLDERS, tmpdir(), home, ...rules.personal],
    secret: [...SYSTEM_SECRETS, ...rules.secret],
  });
}
