import { isAbsolute, relative } from 'node:path';
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { unique } from '../../../shared/support/lists.ts';
import { isUrl } from '../../../shared/support/text.ts';

/** The map, its souls, and its agents' and receivers' programs, as far as they lie in the repository, as paths from its top. */
export function ownFilesIn({ file, agents, receivers }: AgentMap, repo: string): string[] {
  if (isUrl(repo)) return [];
  const paths = [
    file ?? '',
    ...agents.flatMap(({ soul, command = [] }) => [soul, ...command]),
    ...receivers.flatMap(({ command = [] }) => command),
  ];
  return unique(paths.filter(isAbsolute).map((path) => relative(repo, path))).filter(
    (path) => path !== '' && !/^\.\.(?:\/|$)/.test(path),
  );
}
