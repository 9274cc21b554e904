// What `up --detach` and `service` have in common.
import type { Paths } from '../../shared/config/paths.ts';
import { packagePath } from '../../shared/support/package.ts';
import type { FleetFlags } from './fleet.ts';

/** In the state directory. */
export const LOG_FILE = 'rouse.log';

/** The command line of a fleet whose output is kept, and so must hold no login link. */
export function backgroundCommand(
  { stateDir, mapFile, keysFile }: Paths,
  { host, port, yes }: FleetFlags,
): [program: string, ...args: string[]] {
  const values = { 'state-dir': stateDir, map: mapFile, host, port, keys: keysFile };
  const options = Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}`, value] : []));
  return [
    process.execPath,
    packagePath('dist/rouse.cjs'),
    'up',
    '--no-link',
    ...options,
    ...(yes ? ['--yes'] : []),
  ];
}
