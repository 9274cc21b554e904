// The whole fleet in one process: the same services that Compose runs apart.
import { createInterface } from 'node:readline/promises';
import { startHwlabManager } from '../../services/hwlab-agent-mgr/manager.ts';
import { startHwlabWorker } from '../../services/hwlab-agent-worker/session-worker.ts';
import { startLedgerService } from '../../services/ledger/ledger-service.ts';
import { refreshView } from '../../services/ledger/operations/locked-write.ts';
import { holdNewRolesForConsent, unconfirmedRoles } from '../../services/ledger/scheduling/consent.ts';
import { localTransport } from '../../services/ledger/transports/local.ts';
import type { WritableStore } from '../../services/ledger/writable-store.ts';
import { startWatcher } from '../../services/watcher/watcher.ts';
import { hideFromSandboxes } from '../../services/worker/sandbox/host.ts';
import { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import type { PathFlags, Paths } from '../../shared/config/paths.ts';
import { projectName, type Settings } from '../../shared/config/settings.ts';
import { createClient } from '../../shared/protocol/client.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import type { Log } from '../../shared/support/log.ts';
import { currentActor } from '../actor.ts';
import { printMessage } from '../output/print.ts';
import { holdFleetLock } from './fleet-lock.ts';
import type { Lifetime } from './lifetime.ts';
import { attachNotifier } from './notifier.ts';
import { requireRedisServer, startPrivateRedis } from './private-redis.ts';
import { openFleetStore } from './store.ts';
import { startWorkers } from './workers.ts';

export interface FleetFlags extends PathFlags {
  host?: string;
  port?: string;
  role?: string;
  link?: boolean;
  yes?: boolean;
  json?: boolean;
}

export interface Fleet extends ServiceContext {
  store: WritableStore;
}

/** Checks all that can be wrong before it changes anything, and starts no service yet. */
export async function openFleet(
  lifetime: Lifetime,
  paths: Paths,
  settings: Settings,
  log: Log,
): Promise<Fleet> {
  const { stack } = lifetime;
  const liveMap = stack.add(new LiveAgentMap(paths.mapFile, log));
  hideFromSandboxes(paths);
  if (settings.redisUrl) await RedisConnection.probe(settings.redisUrl, settings.project);
  else requireRedisServer();

  const store = await openFleetStore(lifetime, paths, { liveMap, log });
  await holdFleetLock(lifetime, paths.stateDir, settings.graceMs);
  const url = settings.redisUrl ?? stack.add(await startPrivateRedis(paths.stateDir, log)).url;
  const connection = stack.add(
    await RedisConnection.connect(url, projectName(settings, paths.stateDir), log),
  );
  return { store, connection, transport: localTransport(store, log), liveMap, settings, log };
}

export async function startFleet(fleet: Fleet, lifetime: Lifetime): Promise<void> {
  lifetime.stack.add(attachNotifier(fleet.store, fleet));
  lifetime.stack.add(startLedgerService(fleet.store, fleet));
  lifetime.stack.add(startWatcher(fleet));
  lifetime.stack.add(await startHwlabWorker(fleet));
  lifetime.stack.add(startHwlabManager(fleet));
  startWorkers(fleet, lifetime);
}

async function agrees(signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await terminal.question('Start them? [y/N] ', { signal }).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Shows what the roles that wait for a first yes would take, and releases them if the user gives it. */
export async function seekConsent(
  { store, transport, liveMap }: Fleet,
  { signal }: Lifetime,
  yes = false,
): Promise<void> {
  if (unconfirmedRoles(store, liveMap.current).length > 0) {
    await refreshView(store, { scope: 'unclosed' });
    holdNewRolesForConsent(store, liveMap.current);
  }
  const waiting = [...store.roles.pauses(liveMap.current)].filter(([, { kind }]) => kind === 'consent');
  if (waiting.length === 0) return;
  if (!yes) for (const [role, { reason }] of waiting) printMessage(`${role} is paused. ${reason}.`);
  if (yes || (await agrees(signal))) {
    for (const [role] of waiting) await createClient(transport, { actor: currentActor() }).resume({ role });
  } else
    printMessage(`See the beads with 'rouse ready'. To go ahead: 'rouse resume', --yes, or the dashboard.`);
}
