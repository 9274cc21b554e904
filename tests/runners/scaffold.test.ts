import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scaffold } from '../../cli/init/scaffold.ts';
import { survey } from '../../cli/init/survey.ts';
import { proposeCommands } from '../../cli/init/toolchains.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { project } from '../workspace/project.ts';
import { tempDir } from './spec.ts';

const templatesDir = resolve(import.meta.dirname, '../../agents');

test('the shipped map has the three roles, each with a soul that covers the whole loop', () => {
  const { agents } = loadAgentMap(join(templatesDir, 'agent-map.json'));
  expect(agents.map(({ label, agentId, actor }) => `${label} ${agentId} ${actor}`)).toEqual([
    'dev b4-dev dev-agent',
    'dev-frontend b4-dev dev-agent',
    'dev-backend b4-dev dev-agent',
    'qa b4-qa qa-agent',
    'eng-mgr b4-eng-mgr eng-mgr-agent',
  ]);
  for (const { soul } of agents) {
    expect(readFileSync(soul, 'utf8')).toMatch(
      /You are.*bd show.*--claim.*QUESTION:.*rouse delegate.*bd close ID --reason/s,
    );
  }
});

test.each([
  ['openclaw', { runner: 'openclaw' }],
  ['claude', { runner: 'claude' }],
  ['codex', { runner: 'codex' }],
  ['gemini', { runner: 'acp', command: ['gemini', '--acp', '--skip-trust'] }],
  ['opencode', { runner: 'acp', command: ['opencode', 'acp'] }],
] as const)('writes a working map for %s, and only into its folder', async (runner, fields) => {
  const repo = tempDir();
  const mapFile = join(repo, 'agents/agent-map.json');
  const { written, kept } = await scaffold({ mapFile, runner, templatesDir, repo });

  const { agents } = loadAgentMap(mapFile);
  expect(new Set(written)).toEqual(
    new Set([mapFile, mapFile.replace('.json', '.schema.json'), ...agents.map(({ soul }) => soul)]),
  );
  expect(kept).toEqual([]);
  expect(readdirSync(repo)).toEqual(['agents']);
  expect(readFileSync(mapFile, 'utf8')).not.toContain(repo);
  for (const agent of agents) {
    expect(agent).toMatchObject({
      ...fields,
      repo,
      merge: 'rouse/integration',
    });
  }
});

test('keeps what exists, and sets no repository outside one', async () => {
  const dir = tempDir();
  const mapFile = join(dir, 'team.json');
  const soul = join(dir, 'qa/SOUL.md');
  mkdirSync(join(dir, 'qa'));
  writeFileSync(soul, 'Mine');
  expect((await scaffold({ mapFile, runner: 'claude', templatesDir })).kept).toEqual([soul]);

  const again = await scaffold({ mapFile, runner: 'codex', templatesDir });
  expect(again).toMatchObject({
    written: [expect.stringContaining('schema')],
    advice: [expect.stringContaining('unchanged')],
  });
  expect(readFileSync(soul, 'utf8')).toBe('Mine');
  expect(loadAgentMap(mapFile).agent('dev')).toMatchObject({ runner: 'claude', repo: undefined });
});

const tests = JSON.stringify({ scripts: { test: 'vitest' } });

test.each([
  ['npm', { 'package.json': tests, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [
    'npm without a lockfile or tests',
    { 'package.json': '{"scripts":{"test":"echo no test specified"}}' },
    'npm install',
    undefined,
  ],
  [
    'pnpm with a build',
    { 'package.json': '{"scripts":{"test":"vitest","build":"tsc"}}', 'pnpm-lock.yaml': '' },
    'pnpm install --frozen-lockfile',
    'pnpm run build && pnpm test',
  ],
  ['Yarn 1', { 'package.json': tests, 'yarn.lock': '' }, 'yarn install --frozen-lockfile', 'yarn test'],
  [
    'a later Yarn',
    { 'package.json': tests, 'yarn.lock': '__metadata:' },
    'yarn install --immutable',
    'yarn test',
  ],
  [
    'the declared one of two managers',
    { 'package.json': '{"packageManager":"npm@10.0.0"}', 'yarn.lock': '', 'package-lock.json': '' },
    'npm ci',
    undefined,
  ],
  [
    'uv',
    { 'pyproject.toml': '', 'uv.lock': 'name = "pytest"' },
    'uv sync --frozen',
    'uv run --no-sync pytest',
  ],
  ['cargo', { 'Cargo.toml': '[package]' }, 'cargo fetch && { cargo test --no-run || true; }', 'cargo test'],
  ['go beside a Makefile', { 'go.mod': '', Makefile: 'test:' }, 'go mod download', 'go test ./...'],
  ['make', { Makefile: 'test := 1\r\ndeps:\r\ncheck: all\r\n' }, 'make deps', 'make check'],
  ['nothing known', { 'README.md': '' }, undefined, undefined],
])('proposes commands for %s', (_, files: Record<string, string>, setup, verify) => {
  expect(proposeCommands({ folder: '', read: (path) => files[path] })).toEqual({ setup, verify });
});

test('surveys a package of a monorepo, its hook, and only what git tracks', async () => {
  const { root, repo, user } =
    project(`mkdir -p packages/web ops; printf '\\357\\273\\277%s' '${tests}' > packages/web/package.json
    touch package-lock.json; git add -A; git commit -qm first; touch packages/web/yarn.lock`);
  const found = { repo, base: 'main', cwd: 'packages/web', setup: 'cd ../.. && npm ci', verify: 'npm test' };
  expect(await survey(join(repo, 'packages/web'))).toEqual(found);
  user('mkdir -p .git/hooks; touch .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit');
  expect([await survey(join(repo, 'ops')), await survey(root)]).toEqual([
    { repo, base: 'main', hooks: true },
    undefined,
  ]);
});
