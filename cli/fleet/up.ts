import { findPlaces, type Places } from '../../shared/settings/places.ts';
import { loadSettings, type Settings } from '../../shared/settings/settings.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { createLog, type Log } from '../../shared/support/log.ts';
import { openFleet, seekConsent, startFleet, type Fleet, type FleetFlags } from './fleet.ts';
import { Lifetime } from './lifetime.ts';

/** Starts the fleet with its API, and returns once both are up. */
export async function bringUp(
  lifetime: Lifetime,
  places: Places,
  settings: Settings,
  log: Log,
): Promise<Fleet> {
  const fleet = await openFleet(lifetime, places, settings, log);
  startFleet(fleet, lifetime);
  return fleet;
}

export function up(flags: FleetFlags): Promise<void> {
  const settings = loadSettings(flags);
  const log = createLog(settings.logLevel);
  return Lifetime.run(log, async (lifetime) => {
    const fleet = await bringUp(lifetime, findPlaces(flags), settings, log);
    await seekConsent(fleet, lifetime, flags.yes).catch((error: unknown) => log.warn(messageOf(error)));
    await lifetime.stopped();
  });
}
