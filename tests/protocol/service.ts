import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { localTransport } from '../../services/ledger/transports/local.ts';
import { redisTransport } from '../../services/ledger/transports/redis-client.ts';
import { answerRequests } from '../../services/ledger/transports/redis-server.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { openAgentSocket } from '../../services/worker/run/agent-socket.ts';
import { socketTransport } from '../../services/worker/run/socket-transport.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { createProject, script } from '../support/project.ts';

/** The ledger service's operations in this process, behind each real transport, with one live run. */
export async function openService() {
  const project = createProject('embedded');
  const mapFile = project.setMap({ dev: script('true') });
  const stack = new ServiceStack();
  onTestFinished(() => stack.stop());
  const agentMap = loadAgentMap(mapFile);
  const store = await openWritableStore(
    { stateDir: project.stateDir, mapFile },
    { create: true, agentMap: async () => agentMap },
  );
  stack.defer(() => store.close());

  const logged: string[] = [];
  const local = localTransport(store, pino({ level: 'error' }, { write: (line) => logged.push(line) }));
  const connection = stack.add(
    await RedisConnection.connect(project.fleetEnv.REDIS_URL, project.fleetEnv.ROUSE_PROJECT),
  );
  const server = stack.add(await answerRequests(connection, local, () => true));
  const { transport: redis } = stack.add(await redisTransport(connection));

  const person = createClient(local, { actor: 'ann' });
  const worker = createClient(local, SERVICE_CALLER);
  const { id: beadId } = await person.add({ title: 'Work', labels: ['dev'] });
  const runId = 'run_live';
  await worker.startRun({ runId, beadId, role: 'dev', worker: 'worker' });

  const [path, binDir] = [join(project.base, 'run/socket'), join(project.base, 'bin')];
  mkdirSync(binDir);
  const masker = new Masker({ API_KEY: 'dummy-0123' });
  stack.add(
    await openAgentSocket({
      path,
      binDir,
      transport: redis,
      caller: { actor: 'dev-agent', run: runId },
      masker,
    }),
  );
  const transports = { local, redis, socket: socketTransport(path) };
  return {
    project,
    store,
    logged,
    connection,
    server,
    transports,
    socketPath: path,
    person,
    worker,
    beadId,
    runId,
  };
}
