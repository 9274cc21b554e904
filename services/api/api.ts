import { randomBytes } from 'node:crypto';
import { makeHiddenDir } from '../../shared/config/paths.ts';
import { apiToken } from '../../shared/config/settings.ts';
import { createClient, type Transport } from '../../shared/protocol/client.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { ServiceStack, type Service } from '../../shared/support/loop.ts';
import { publishAddress, type Address } from './access/address.ts';
import { Guard } from './access/guard.ts';
import { buildApp } from './app.ts';
import { requestIdOf } from './idempotency.ts';
import type { Port } from './port.ts';
import { QueueReader } from './queue-reader.ts';
import { Reader } from './reader.ts';
import type { PlanParser } from './routes/routes.ts';

export interface ApiOptions {
  port: Port;
  stateDir: string;
  /** Whose name the ledger records for what is done through the API. */
  actor: string;
  parsePlan: PlanParser;
}

export async function startApi(
  { connection, transport, liveMap, settings, log }: ServiceContext,
  { port, stateDir, actor, parsePlan }: ApiOptions,
): Promise<Service & { address: Address }> {
  const address = { url: port.url, loginKey: randomBytes(24).toString('hex') };
  const started = await ServiceStack.build(async (stack) => {
    makeHiddenDir(stateDir);
    const reader = stack.add(new Reader(stateDir, liveMap));
    const writing: Transport = (request) => transport(request).finally(() => reader.expire());
    const app = buildApp(
      {
        liveMap,
        settings,
        log,
        reader,
        queues: stack.add(new QueueReader(connection, liveMap)),
        guard: new Guard(apiToken(settings, stateDir), address.loginKey, connection.project, stateDir),
        client: (request) => createClient(writing, { actor, request: requestIdOf(request) }),
        actor,
        parsePlan,
      },
      () => port.server,
    );
    // Streams of events never end by themselves, so the port is closed before anything waits for it.
    stack.defer(() => port.stop().then(() => app.close()));
    await app.ready();
    stack.defer(publishAddress(stateDir, address));
    port.answerWith((request, response) => app.routing(request, response));
  });
  return { address, stop: () => started.stop() };
}
