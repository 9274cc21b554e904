import { forgeSettingsOf } from '../../../shared/config/forge-settings.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Repository } from '../git/repository.ts';
import { forgeAddress, type ForgeAddress } from './address.ts';
import type { Forge } from './forge.ts';
import { findTarget, type Target } from './remote.ts';
import { forgeToken } from './token.ts';

export interface Connection {
  forge: Forge;
  address: ForgeAddress;
  target: Target;
}

/** A client outlives its job, since it holds the answers that make the next requests conditional. */
const clients = new Map<string, Forge>();

export async function createForge(address: ForgeAddress, token: string): Promise<Forge> {
  // Octokit is loaded only by a worker that has a pull request.
  const [{ ForgeHttp }, { GitHub }, { Gitea }] = await Promise.all([
    import('./http.ts'),
    import('./github.ts'),
    import('./gitea.ts'),
  ]);
  return new (address.kind === 'github' ? GitHub : Gitea)(new ForgeHttp(address, token));
}

/** Sends nothing to the forge yet. */
export async function connectToForge(repository: Repository, agent: Agent): Promise<Connection> {
  const settings = forgeSettingsOf(agent);
  const target = await findTarget(repository, agent.base);
  const address = forgeAddress(
    await repository.git.text(['ls-remote', '--get-url', '--', target.remote]),
    settings,
  );
  const token = forgeToken(agent);
  if (!token)
    throw new RouseError(
      'unavailable',
      `${settings.tokenEnv} is not set. Give the workers a token for ${address.repo} on ${new URL(address.api).host} in it.`,
    );
  const key = JSON.stringify([address, settings.tokenEnv]);
  const forge = clients.get(key) ?? (await createForge(address, token));
  clients.set(key, forge);
  return { forge, address, target };
}
