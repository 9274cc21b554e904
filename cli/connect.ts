// Connects a short command to the ledger: through its run's socket, directly, or through Redis.
import { existsSync } from 'node:fs';
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { signalChanges } from '../services/ledger/change-signal.ts';
import { directTransport } from '../services/ledger/operations/handlers.ts';
import { openWritableStore, type WritableStore } from '../services/ledger/writable-store.ts';
import { RUN_SOCKET, socketTransport } from '../services/worker/run/socket-transport.ts';
import type { AgentMap } from '../shared/config/agent-map.ts';
import { findPaths, setting, type PathFlags, type Paths } from '../shared/config/paths.ts';
import { createClient, type Client, type Transport } from '../shared/protocol/client.ts';
import { codeOf, messageOf } from '../shared/support/errors.ts';
import { ServiceStack } from '../shared/support/loop.ts';
import { currentActor } from './actor.ts';
import { completingIds } from './complete-ids.ts';
import { printMessage } from './output/print.ts';

export interface CommandContext {
  client: Client;
  transport: Transport;
  paths: Paths;
  /** Only where the command has opened the ledger itself. */
  store?: WritableStore;
}

export interface ConnectOptions extends PathFlags {
  /** What to make if it is missing: an embedded ledger where there is none, or a state directory beside bd's. */
  create?: 'ledger' | 'state';
  /** Go on with the beads alone if the rest of the state directory cannot be used. */
  needsOnlyLedger?: boolean;
  /** The words of the command line, among which a person's ids may be cut short. An agent's may not. */
  typed?: unknown[];
}

/** Loaded only when it is needed, since checking a map is slow beside most commands. */
function lazyAgentMap({ mapFile }: Paths): () => Promise<AgentMap | undefined> {
  let agentMap: Promise<AgentMap | undefined> | undefined;
  return () =>
    (agentMap ??= existsSync(mapFile)
      ? import('../shared/config/map-file.ts').then(({ loadAgentMap }) => loadAgentMap(mapFile))
      : Promise.resolve(undefined));
}

const openDespiteState: typeof openWritableStore = async (paths, options) => {
  let fault: unknown;
  try {
    const store = await openWritableStore(paths, options);
    // Reading bd writes to its view.
    if (!store.db.isReadOnly || !store.ledger.upstream) return store;
    await store.close();
  } catch (error) {
    if (codeOf(error) !== 'unavailable') throw error;
    fault = error;
  }
  const store = await openWritableStore(paths, { ...options, ledgerOnly: true });
  if (fault) printMessage(`Warning: ${messageOf(fault)}`);
  return store;
};

async function connect(
  stack: ServiceStack,
  paths: Paths,
  { create, needsOnlyLedger }: { create: boolean; needsOnlyLedger?: boolean },
): Promise<Pick<CommandContext, 'transport' | 'store'>> {
  const socket = setting(RUN_SOCKET);
  if (socket) return { transport: socketTransport(socket) };
  const [redisUrl, project] = [setting('REDIS_URL'), setting('ROUSE_PROJECT')];
  if (redisUrl && project && !hasLedger(paths)) {
    const [{ RedisConnection }, { redisTransport }] = await Promise.all([
      import('../shared/redis/connection.ts'),
      import('../services/ledger/transports/redis-client.ts'),
    ]);
    return {
      transport: stack.add(await redisTransport(stack.add(await RedisConnection.connect(redisUrl, project))))
        .transport,
    };
  }
  if (redisUrl && create && !hasLedger(paths))
    printMessage(
      `Starting a ledger in ${paths.stateDir}. To reach a fleet at REDIS_URL instead, remove it and set ROUSE_PROJECT.`,
    );
  const open = needsOnlyLedger ? openDespiteState : openWritableStore;
  const store = await open(paths, { create, agentMap: lazyAgentMap(paths) });
  stack.defer(() => store.close());
  if (store.db.isReadOnly && store.ledger.upstream)
    printMessage(`${paths.stateDir} is read-only or full, so the ledger is shown as Rouse last saw it.`);
  signalChanges(store);
  return { transport: directTransport(store), store };
}

export async function withClient<T>(
  options: ConnectOptions,
  use: (context: CommandContext) => Promise<T>,
): Promise<T> {
  const paths = findPaths(options);
  const stack = new ServiceStack();
  try {
    const create = options.create === (paths.beadsDir ? 'state' : 'ledger');
    const { transport, store } = await connect(stack, paths, { ...options, create });
    const client = createClient(transport, { actor: currentActor(), once: store !== undefined });
    return await use({
      client: options.typed && !setting(RUN_SOCKET) ? completingIds(client, options.typed) : client,
      transport,
      paths,
      store,
    });
  } finally {
    await stack.stop();
  }
}
