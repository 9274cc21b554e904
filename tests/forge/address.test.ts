import { expect, test } from 'vitest';
import { forgeAddress } from '../../services/worker/forge/address.ts';

const GITHUB = { kind: 'github', api: 'https://api.github.com', repo: 'acme/shop' };
const gitea = (site: string) => ({ kind: 'gitea', api: `${site}/api/v1`, repo: 'acme/shop' });

test.each([
  ['https://github.com/acme/shop.git', {}, GITHUB],
  ['https://someone:word@github.com/acme/shop/', {}, GITHUB],
  ['git@github.com:acme/shop.git', {}, GITHUB],
  ['ssh://git@ssh.github.com:443/acme/shop.git', {}, GITHUB],
  ['git@work-alias:acme/shop', { url: 'https://github.com/' }, GITHUB],
  ['git@git.example:acme/shop', { kind: 'github' }, { ...GITHUB, api: 'https://git.example/api/v3' }],
  ['git@codeberg.org:acme/shop.git', {}, gitea('https://codeberg.org')],
  [
    'http://git.example:3000/forge/acme/shop.git',
    { kind: 'forgejo' },
    gitea('http://git.example:3000/forge'),
  ],
  ['ssh://git@git.example:2222/acme/shop.git', { kind: 'gitea' }, gitea('https://git.example')],
  [
    '/srv/mirror.git',
    { kind: 'gitea', url: 'https://git.example', repo: 'acme/shop' },
    gitea('https://git.example'),
  ],
] as const)('%s with %j', (remote, settings, expected) => {
  expect(forgeAddress(remote, settings)).toEqual(expected);
});

test.each([
  [
    'https://someone:word@github.com.example/acme/shop',
    {},
    /^The remote https:\/\/github.com.example.*"forge.kind"/,
  ],
  ['/srv/mirror.git', { kind: 'gitea' }, /"forge.url"/],
  ['git@github.com:shop.git', {}, /"forge.repo"/],
] as const)('%s with %j names the setting that is missing', (remote, settings, message) => {
  expect(() => forgeAddress(remote, settings)).toThrow(message);
});
