// How a short command reaches the desk: through its worker, on the ledger itself, or through the ledger service.
import { existsSync } from 'node:fs';
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { nudgeOnChange } from '../services/ledger/change-signal.ts';
import { localLine } from '../services/ledger/transports/local.ts';
import { openBooks, type Books } from '../services/ledger/writable-store.ts';
import { RUN_SOCKET, socketLine } from '../services/worker/run/socket-transport.ts';
import type { Team } from '../shared/config/agent-map.ts';
import { findPlaces, setting, type PlaceFlags, type Places } from '../shared/config/paths.ts';
import { deskOver, type Desk, type Line } from '../shared/protocol/client.ts';
import { Stack } from '../shared/support/loop.ts';
import { currentActor } from './actor.ts';
import { tell } from './output/print.ts';

export interface Reach {
  desk: Desk;
  line: Line;
  places: Places;
  /** Only where the command has opened the ledger itself. */
  books?: Books;
}

export interface ReachOptions extends PlaceFlags {
  /** What to make if it is missing: an embedded ledger where there is none, or a state directory beside bd's. */
  create?: 'ledger' | 'state';
}

/** Loaded only when it is needed, since checking a map is slow beside most commands. */
function lazyTeam({ mapFile }: Places): () => Promise<Team | undefined> {
  let team: Promise<Team | undefined> | undefined;
  return () =>
    (team ??= existsSync(mapFile)
      ? import('../shared/config/map-file.ts').then(({ loadTeam }) => loadTeam(mapFile))
      : Promise.resolve(undefined));
}

async function connect(
  stack: Stack,
  places: Places,
  create: boolean,
): Promise<Pick<Reach, 'line' | 'books'>> {
  const socket = setting(RUN_SOCKET);
  if (socket) return { line: socketLine(socket) };
  const [redisUrl, project] = [setting('REDIS_URL'), setting('ROUSE_PROJECT')];
  if (redisUrl && project && !hasLedger(places)) {
    const [{ Hub }, { redisLine }] = await Promise.all([
      import('../shared/redis/connection.ts'),
      import('../services/ledger/transports/redis-client.ts'),
    ]);
    return { line: stack.add(await redisLine(stack.add(await Hub.connect(redisUrl, project)))).line };
  }
  if (redisUrl && create && !hasLedger(places))
    tell(
      `Starting a ledger in ${places.stateDir}. To reach a fleet at REDIS_URL instead, remove it and set ROUSE_PROJECT.`,
    );
  const books = await openBooks(places, { create, team: lazyTeam(places) });
  stack.defer(() => books.close());
  nudgeOnChange(books);
  return { line: localLine(books), books };
}

export async function withDesk<T>(options: ReachOptions, use: (reach: Reach) => Promise<T>): Promise<T> {
  const places = findPlaces(options);
  const stack = new Stack();
  try {
    const create = options.create === (places.beadsDir ? 'state' : 'ledger');
    const { line, books } = await connect(stack, places, create);
    return await use({
      desk: deskOver(line, { actor: currentActor(), once: books !== undefined }),
      line,
      places,
      books,
    });
  } finally {
    await stack.stop();
  }
}
