import { expect, test } from 'vitest';
import { z } from 'zod';
import { loadAgentMap, mapJsonSchema } from '../../shared/config/map-file.ts';
import { createProject } from '../support/project.ts';

const who = { agentId: 'a', actor: 'a' };
const load = (map: object) => loadAgentMap(createProject().write('agent-map.json', JSON.stringify(map)));

test('$defaults fill each entry that they fit, and an entry overrides or removes them', () => {
  const map = load({
    $schema: './agent-map.schema.json',
    $defaults: {
      runner: 'claude',
      repo: 'git@host:shop',
      merge: 'rouse/integration',
      env: ['A'],
      budget: { perDay: { runs: 5, dollars: 9 } },
    },
    dev: { ...who, env: ['B'], budget: { perDay: { dollars: 2 }, perBead: { runs: 1 } } },
    notes: { ...who, repo: null, budget: { perDay: { runs: null } } },
    hwlab: { ...who, role: 'hwlab', runner: 'hwlab' },
  });
  expect(map.agents).toMatchObject([
    {
      label: 'dev',
      runner: 'claude',
      merge: 'rouse/integration',
      env: ['B'],
      budget: { perDay: { runs: 5, dollars: 2 }, perBead: { runs: 1 } },
    },
    { label: 'notes', env: ['A'] },
    { label: 'hwlab' },
  ]);
  expect(map.agents.map(({ repo, merge }) => repo ?? merge)).toEqual(['git@host:shop', undefined, undefined]);
  expect(map.agent('notes')?.budget.perDay).not.toHaveProperty('runs', 5);
});

test.each([
  [{ $default: {} }, /Unrecognized key: "\$default"/],
  [{ $defaults: { concurrency: 'many' } }, /not valid: \$defaults.concurrency: [^;]*$/],
  [{ $defaults: { merge: 'out' } }, /\$defaults.merge: it fits no entry/],
  [{ $defaults: { runner: 'command' } }, /dev.command: the command runner needs it/],
])('a fault in %j is named where it is', (settings, message) => {
  expect(() => load({ ...settings, dev: who, qa: who })).toThrow(message);
});

test('the JSON Schema takes the map that init writes, and not a mistyped field', async () => {
  const project = createProject();
  await project.ok(['init', '--runner', 'claude']);
  const read = async (name: string) =>
    (await import(`${project.dir}/agents/${name}`, { with: { type: 'json' } })).default;
  const map = await read('agent-map.json');
  expect([map.$defaults.runner, await read(map.$schema)]).toEqual(['claude', mapJsonSchema()]);
  const editor = z.fromJSONSchema(mapJsonSchema());
  expect([map, { ...map, dev: { verfy: ['true'] } }].map((each) => editor.safeParse(each).success)).toEqual([
    true,
    false,
  ]);
});
