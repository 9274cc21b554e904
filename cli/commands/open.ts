import type { Command } from 'commander';
import { findPaths } from '../../shared/config/paths.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { SECOND } from '../../shared/support/time.ts';
import { define, type Flags } from './define.ts';

function isAlive(url: string): Promise<boolean> {
  return fetch(`${url}/healthz`, { signal: AbortSignal.timeout(10 * SECOND) }).then(
    ({ ok }) => ok,
    () => false,
  );
}

export function addOpenCommand(program: Command): void {
  define(
    program,
    'open',
    'print a link that logs one browser in to the dashboard',
    'xdg-open "$(rouse open)"',
    'docker compose exec api rouse open',
  ).action(async (_, command: Command) => {
    const flags = command.optsWithGlobals<Flags>();
    const { stateDir } = findPaths(flags);
    const { loginLink, readAddress } = await import('../../services/api/access/address.ts');
    const address = readAddress(stateDir);
    if (!address || !(await isAlive(address.url)))
      throw new RouseError('unavailable', `No API is running on ${stateDir}. Start one with 'rouse up'.`);
    const link = loginLink(address);
    console.log(flags.json ? JSON.stringify({ url: address.url, link }) : link);
  });
}
