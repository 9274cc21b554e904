import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scaffold } from '../../cli/init/scaffold.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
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
  ['openclaw', 'OPENCLAW_CONFIG_PATH'],
  ['claude', 'ANTHROPIC_API_KEY'],
  ['codex', 'CODEX_API_KEY'],
] as const)('writes a working map for %s, and only into its folder', async (runner, variable) => {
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
      runner,
      repo,
      merge: 'rouse/integration',
      env: expect.arrayContaining([variable]),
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
