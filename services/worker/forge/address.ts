// Finds the forge, and the repository on it, from the remote's URL and the map's settings.
import type { ForgeSettings } from '../../../shared/config/forge-settings.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { isUrl, withoutCredentials } from '../../../shared/support/text.ts';

export interface ForgeAddress {
  /** Forgejo has Gitea's API. */
  kind: 'github' | 'gitea';
  api: string;
  /** OWNER/NAME. */
  repo: string;
}

/** The token is sent to no other host unless the map says what is there. */
const KNOWN_HOSTS: Record<string, ForgeSettings['kind']> = {
  'github.com': 'github',
  'codeberg.org': 'forgejo',
  'gitea.com': 'gitea',
};

function readRemote(remote: string): { site?: string; repo?: string } {
  // git reads `user@host:path` as SSH.
  const url = isUrl(remote) ? URL.parse(remote.replace(/^([^/:]+):(?!\/\/)\/?/, 'ssh://$1/')) : null;
  if (!url?.hostname) return {};
  const [, prefix = '', repo] = /^(.*)\/([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(url.pathname) ?? [];
  const isWeb = /^https?:$/.test(url.protocol);
  const host = url.hostname.replace(/^ssh\.(?=github\.com$)/, '');
  return { site: isWeb ? url.origin + prefix : `https://${host}`, repo };
}

function gitHubApi(site: string): string {
  const { hostname } = new URL(site);
  // GitHub's own clouds have a host for the API, and an Enterprise Server has a path.
  return /^github\.com$|\.ghe\.com$/.test(hostname) ? `https://api.${hostname}` : `${site}/api/v3`;
}

export function forgeAddress(remote: string, settings: Partial<ForgeSettings>): ForgeAddress {
  const told = readRemote(remote);
  const missing = (field: string, example: string): RouseError =>
    new RouseError(
      'invalid',
      `The remote ${withoutCredentials(remote)} does not tell where pull requests go. Set "forge.${field}" in the agent map to ${example}.`,
    );
  const site = (settings.url ?? told.site)?.replace(/\/+$/, '');
  if (!site) throw missing('url', `the forge's address`);
  const kind = settings.kind ?? KNOWN_HOSTS[new URL(site).hostname];
  if (!kind) throw missing('kind', '"github", "gitea" or "forgejo"');
  const repo = settings.repo ?? told.repo;
  if (!repo) throw missing('repo', 'OWNER/NAME');
  return kind === 'github'
    ? { kind, api: gitHubApi(site), repo }
    : { kind: 'gitea', api: `${site}/api/v1`, repo };
}
