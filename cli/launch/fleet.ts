// The whole fleet in one process: the same services that Compose runs apart.
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { startHwlabManager } from '../../services/hwlab-agent-mgr/manager.ts';
import { startHwlabWorker } from '../../services/hwlab-agent-worker/session-worker.ts';
import { startLedgerService } from '../../services/ledger/ledger-service.ts';
import { current } from '../../services/ledger/operations/locked-write.ts';
import { greetRoles, strangers } from '../../services/ledger/scheduling/consent.ts';
import { localLine } from '../../services/ledger/transports/local.ts';
import type { Books } from '../../services/ledger/writable-store.ts';
import { startWatcher } from '../../services/watcher/watcher.ts';
import { Roster } from '../../shared/config/live-agent-map.ts';
import type { PlaceFlags, Places } from '../../shared/config/paths.ts';
import { projectName, type Settings } from '../../shared/config/settings.ts';
import { deskOver } from '../../shared/protocol/client.ts';
import { Hub } from '../../shared/redis/connection.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { FileLock } from '../../shared/support/file-lock.ts';
import type { Log } from '../../shared/support/log.ts';
import { currentActor } from '../actor.ts';
import type { Lifetime } from './lifetime.ts';
import { demandRedisServer, startPrivateRedis } from './private-redis.ts';
import { openFleetBooks } from './store.ts';
import { startCrew } from './workers.ts';

export interface FleetFlags extends PlaceFlags {
  host?: string;
  port?: string;
  role?: string;
  yes?: boolean;
  json?: boolean;
}

export interface Fleet extends ServiceContext {
  books: Books;
}

/** Checks all that can be wrong before it changes anything, and starts no service yet. */
export async function openFleet(
  { stack }: Lifetime,
  places: Places,
  settings: Settings,
  log: Log,
): Promise<Fleet> {
  const roster = stack.add(new Roster(places.mapFile, log));
  if (settings.redisUrl) await Hub.probe(settings.redisUrl);
  else demandRedisServer();

  const books = await openFleetBooks(stack, places, roster);
  const alone = new FileLock(join(places.stateDir, 'fleet.lock'));
  stack.defer(() => alone.close());
  if (!alone.tryTake())
    throw new RouseError(
      'conflict',
      `Another 'rouse up' or 'rouse drain' is already running on ${places.stateDir}.`,
    );
  const url = settings.redisUrl ?? stack.add(await startPrivateRedis(places.stateDir, log)).url;
  const hub = stack.add(await Hub.connect(url, projectName(settings, places.stateDir), log));
  return { books, hub, line: localLine(books), roster, settings, log };
}

export function startFleet(fleet: Fleet, lifetime: Lifetime): void {
  lifetime.stack.add(startLedgerService(fleet.books, fleet));
  lifetime.stack.add(startWatcher(fleet));
  lifetime.stack.add(startHwlabWorker(fleet));
  lifetime.stack.add(startHwlabManager(fleet));
  startCrew(fleet, lifetime);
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
  { books, line, roster }: Fleet,
  { signal }: Lifetime,
  yes = false,
): Promise<void> {
  if (strangers(books, roster.team).length > 0) {
    await current(books, { scope: 'unclosed' });
    greetRoles(books, roster.team);
  }
  const waiting = [...books.roles.pauses(roster.team)].filter(([, { kind }]) => kind === 'consent');
  if (waiting.length === 0) return;
  if (!yes) for (const [role, { reason }] of waiting) console.error(`${role} is paused. ${reason}.`);
  if (yes || (await agrees(signal))) {
    for (const [role] of waiting) await deskOver(line, { actor: currentActor() }).resume({ role });
  } else
    console.error(`See the beads with 'rouse ready'. To go ahead: 'rouse resume', --yes, or the dashboard.`);
}
