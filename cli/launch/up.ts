import { loginLink } from '../../services/api/access/address.ts';
import { takePort } from '../../services/api/port.ts';
import { findPaths, type Paths } from '../../shared/config/paths.ts';
import { loadSettings, type Settings } from '../../shared/config/settings.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { createLog, type Log } from '../../shared/support/log.ts';
import { attachApi, listeningAt } from './api.ts';
import { openFleet, seekConsent, startFleet, type Fleet, type FleetFlags } from './fleet.ts';
import { Lifetime } from './lifetime.ts';

/** Starts the fleet with its API, and returns once both are up. */
export async function bringUp(
  lifetime: Lifetime,
  paths: Paths,
  settings: Settings,
  log: Log,
  { link = true }: Pick<FleetFlags, 'link'> = {},
): Promise<Fleet> {
  const port = lifetime.stack.add(await takePort(settings));
  const fleet = await openFleet(lifetime, paths, settings, log);
  // Started first so that it stops last, and still shows the agents that are finishing.
  const address = await attachApi(fleet, lifetime, paths, port);
  await startFleet(fleet, lifetime);
  if (link) console.log(`Dashboard: ${loginLink(address)}`);
  else log.info(listeningAt(address));
  return fleet;
}

export function up(flags: FleetFlags): Promise<void> {
  const settings = loadSettings(flags);
  const log = createLog(settings.logLevel);
  return Lifetime.run(log, async (lifetime) => {
    const fleet = await bringUp(lifetime, findPaths(flags), settings, log, flags);
    await seekConsent(fleet, lifetime, flags.yes).catch((error: unknown) => log.warn(messageOf(error)));
    // `up --detach` waits for this. If it has been interrupted, nobody does, and that is no error.
    process.send?.('ready', () => undefined);
    await lifetime.stopped();
  });
}
