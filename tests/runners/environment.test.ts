import { afterEach, expect, test, vi } from 'vitest';
import {
  baseEnvironment,
  commandEnvironment,
  grantedVariables,
} from '../../services/worker/process/environment.ts';
import { isPlainSetting } from '../../services/worker/process/plain-settings.ts';

afterEach(() => vi.unstubAllEnvs());

function inShell(variables: Record<string, string>) {
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

const NETWORK = {
  HTTPS_PROXY: 'http://proxy:3128',
  NO_PROXY: 'localhost,.internal',
  NODE_EXTRA_CA_CERTS: '/etc/ca.pem',
};
const KEYS = { ANTHROPIC_API_KEY: 'a', CODEX_API_KEY: 'c', GEMINI_API_KEY: 'g' };

test.each([
  [{ runner: 'claude' }, { ANTHROPIC_API_KEY: 'a' }],
  [{ runner: 'codex' }, { CODEX_API_KEY: 'c' }],
  [{ runner: 'acp', command: ['npx', '@google/gemini-cli@0.72.0', '--acp'] }, { GEMINI_API_KEY: 'g' }],
  [{ runner: 'acp', command: ['/opt/opencode', 'acp'] }, KEYS],
  [{ runner: 'acp', command: ['other'] }, {}],
  [{ runner: 'command' }, {}],
] as const)("%j gets the network's settings and its own keys, which alone are masked", (entry, keys) => {
  inShell({
    ...NETWORK,
    ...KEYS,
    AWS_SECRET_ACCESS_KEY: 's',
    GITHUB_TOKEN: 't',
    CLAUDE_CODE_ENTRYPOINT: 'cli',
  });
  expect(baseEnvironment({ env: [], ...entry })).toEqual({ ...NETWORK, ...keys });
  expect(grantedVariables({ env: [], ...entry })).toEqual(keys);
});

test("Claude Code gets a cloud's login when it is set to use that cloud, and a check never does", () => {
  const cloud = { AWS_REGION: 'eu-west-1', AWS_SECRET_ACCESS_KEY: 'hunter2hunter2' };
  inShell({ ...cloud, CLAUDE_CODE_MAX_OUTPUT_TOKENS: '32000' });
  const entry = {
    runner: 'claude',
    env: Object.keys(cloud),
    vars: { CLAUDE_CODE_USE_BEDROCK: '1' },
  } as const;
  expect(baseEnvironment({ ...entry, env: [] })).toMatchObject(cloud);
  expect(Object.keys(grantedVariables(entry))).toEqual(['AWS_SECRET_ACCESS_KEY']);
  expect(commandEnvironment(entry)).toEqual({ AWS_REGION: 'eu-west-1', CLAUDE_CODE_USE_BEDROCK: '1' });
});

test("a check gets the entry's env and vars and the proxy, but no model's key", () => {
  inShell({ ...KEYS, ...NETWORK, DATABASE_URL: 'b', UNNAMED: 'd' });
  const entry = { env: ['ANTHROPIC_API_KEY', 'DATABASE_URL'], vars: { CI: '1', OPENAI_API_KEY: 'o' } };
  expect(commandEnvironment(entry)).toEqual({ ...NETWORK, DATABASE_URL: 'b', CI: '1' });
});

test('a proxy with a login is masked', () => {
  inShell({ HTTPS_PROXY: 'http://me:hunter2@proxy:3128' });
  expect(Object.keys(grantedVariables({ env: [] }))).toEqual(['HTTPS_PROXY']);
});

test.each([
  ['DEPLOY_STAGE', 'production', true],
  ['DEPLOY_STAGE', 'pre-production', true],
  ['AWS_REGION', 'ap-southeast-2', true],
  ['API_URL', 'https://api.example.com/v1', true],
  ['JAVA_HOME', '/usr/lib/jvm/java-17-openjdk-amd64', true],
  ['DEPLOY_STAGE', 'x7Kp2mQ9vL4nR8', false],
  ['DEPLOY_STAGE', '9f86d081884c7d659a2feaa0', false],
  ['DATABASE_URL', 'postgres://me:hunter2@db/app', false],
  ['SLACK_URL', 'https://hooks.example.com/services/abc/def', false],
  ['PASSWORD_MODE', 'correct-horse', false],
  ['MAGIC', 'correct-horse', false],
])('%s=%s is plainly no secret: %s', (name, value, plain) => expect(isPlainSetting(name, value)).toBe(plain));
