import type { Address } from '../../services/api/access/address.ts';
import { startApi } from '../../services/api/api.ts';
import { takePort, type Port } from '../../services/api/port.ts';
import type { Paths } from '../../shared/config/paths.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { currentActor } from '../actor.ts';
import { parsePlan } from '../formats/plan.ts';
import type { Lifetime } from './lifetime.ts';

export async function attachApi(
  context: ServiceContext,
  { stack }: Lifetime,
  { stateDir }: Paths,
  port: Port,
): Promise<Address> {
  return stack.add(await startApi(context, { port, stateDir, actor: currentActor(), parsePlan })).address;
}

/** For a log, which is kept and so gets no login link. */
export function listeningAt({ url }: Address): string {
  return `Listening at ${url}. 'rouse open' prints a link to the dashboard`;
}

/** It answers at once, with 503 until a ledger service has made the store. */
export async function serveApi(context: ServiceContext, lifetime: Lifetime, paths: Paths): Promise<void> {
  const port = lifetime.stack.add(await takePort(context.settings));
  context.log.info(listeningAt(await attachApi(context, lifetime, paths, port)));
}
