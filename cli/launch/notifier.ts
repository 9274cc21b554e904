// Gives the notifier what it needs from other services: the API's address, and the workers' way of masking.
import { basename, dirname } from 'node:path';
import { readAddress } from '../../services/api/access/address.ts';
import { urlOf } from '../../services/api/port.ts';
import type { WritableStore } from '../../services/ledger/writable-store.ts';
import type { Origin } from '../../services/notifier/notification.ts';
import { startNotifier } from '../../services/notifier/notifier.ts';
import { grantedVariables } from '../../services/worker/process/environment.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import type { AgentMap } from '../../shared/config/agent-map.ts';
import { secretVariables } from '../../shared/config/notify-fields.ts';
import type { Settings } from '../../shared/config/settings.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import type { Service } from '../../shared/support/loop.ts';

/** The variables of this process that hold a secret which Rouse or the map uses. */
export function secretsInUse({ agents, receivers }: AgentMap): Record<string, string> {
  const names = ['ROUSE_TOKEN', 'REDIS_URL', ...receivers.flatMap(secretVariables)];
  return Object.fromEntries([
    ...agents.flatMap((agent) => Object.entries(grantedVariables(agent))),
    ...names.flatMap((name): [string, string][] => (process.env[name] ? [[name, process.env[name]]] : [])),
  ]);
}

export function originOf(agentMap: AgentMap, settings: Settings, stateDir: string): Origin {
  const masker = new Masker(secretsInUse(agentMap));
  // Under `drain` no API runs, and a link is to where `up` will serve the page.
  const usualUrl = settings.port === 0 ? undefined : urlOf(settings);
  return {
    project: settings.project ?? basename(dirname(stateDir)),
    dashboardUrl: settings.publicUrl ?? readAddress(stateDir)?.url ?? usualUrl,
    mask: (text) => masker.text(text),
  };
}

export function attachNotifier(store: WritableStore, { liveMap, settings, log }: ServiceContext): Service {
  const { stateDir } = store;
  return startNotifier(
    { store, stateDir, log, origin: () => originOf(liveMap.current, settings, stateDir) },
    liveMap,
  );
}
