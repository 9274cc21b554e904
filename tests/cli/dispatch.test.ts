import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, onBothLedgers, ROOT } from '../support/project.ts';

const SHIPPED = join(ROOT, 'agents/agent-map.json');

/** Stands in for OpenClaw and its model: it prints its message, and closes its bead unless that says `crash`. */
const OPENCLAW = `#!/bin/sh
if grep -q 'crash$' "$ROUSE_PROMPT_FILE"; then echo 'Segmentation fault' >&2; exit 139; fi
cat "$ROUSE_PROMPT_FILE" >&2
bd close "$ROUSE_BEAD_ID" --reason Finished >/dev/null
echo '{"ok":true,"payloads":[{"text":"Finished"}]}'`;

onBothLedgers('rouse dispatch', (kind) => {
  test('runs the mapped agent once for each bead, past other lines, unmapped labels and a failure', async () => {
    const project = createProject(kind);
    project.write('bin/openclaw', OPENCLAW, 0o755);
    const env = { PATH: `${project.dir}/bin:${project.env.PATH}` };
    const [bad, one, two, design] = await project.seed([
      { labels: ['dev'], title: 'crash' },
      { labels: ['dev'] },
      { labels: ['backend', 'dev'] },
      { labels: ['design'] },
    ]);
    const input = `hello\nWAKE design ${design}\nWAKE dev ${bad} ${one}\nWAKE dev ${one}\r\nWAKE backend-dev ${two}\n`;
    const { status, stdout, stderr } = await project.run(['dispatch', '--map', SHIPPED], { env, input });

    expect(status, stderr).toBe(0);
    expect(stderr).toContain(`Warning: no agent mapping for label 'design', skipping`);
    expect(stderr).toMatch(new RegExp(`Warning: .*${bad}.*Segmentation fault`));
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).payloads),
    ).toEqual([[{ text: 'Finished' }], [{ text: 'Finished' }]]);
    const beads = await project.beads();
    expect([bad, one, two, design].map((id) => beads.get(id!).status)).toEqual([
      'open',
      'closed',
      'closed',
      'open',
    ]);
    const message = await project.ok(['logs', one!, '--raw']);
    for (const part of [one!, project.ledger?.beadsDir ?? project.stateDir, 'dev-agent'])
      expect(message).toContain(part);
    expect(await project.ok(['verify'])).toContain('Intact: 3 records');
  });

  test('only prints in a dry run, for a single or a compound label', async () => {
    const project = createProject(kind);
    const [dev, backend] = await project.seed([{ labels: ['dev'] }, { labels: ['dev', 'backend'] }]);
    const input = await project.ok(['watch', '--compound']);
    const dry = async (...flags: string[]) =>
      (await project.ok(['dispatch', '--dry-run', '--map', SHIPPED, ...flags], { input })).split('\n');
    expect(await dry('--label', 'dev')).toEqual([
      expect.stringMatching(/^DRY-RUN: openclaw agent .*--agent b4-dev .*--json --timeout 120$/),
      `  bead_id=${dev} actor=dev-agent`,
    ]);
    expect(await dry('--label', 'dev-backend', '--timeout', '7')).toEqual([
      expect.stringMatching(/--timeout 7$/),
      `  bead_id=${backend} actor=dev-agent`,
    ]);
    expect(await project.json(['runs'])).toEqual([]);
    expect(existsSync(join(project.base, 'work'))).toBe(false);
  });
});

test('rouse dispatch names a missing map, a bad field and a missing ledger', async () => {
  const project = createProject();
  const refusal = async (...flags: string[]) => {
    const { status, stderr } = await project.run(['dispatch', ...flags]);
    return `${status} ${stderr}`;
  };
  expect(await refusal('--map', 'none.json')).toMatch(/^1 .*none\.json/);
  expect(await refusal('--map', project.write('bad.json', '{"dev":{"agentId":"a"}}'))).toMatch(
    /^1 .*bad\.json.*dev\.actor/,
  );
  expect(await refusal('--map', SHIPPED)).toMatch(/^1 .*BEADS_DIR/);
});

test("the shipped map has the three roles, each with a SOUL.md, and the demo's adds hwlab", () => {
  const read = (path: string) => readFileSync(join(ROOT, 'agents', path), 'utf8');
  const dev = { agentId: 'b4-dev', actor: 'dev-agent' };
  expect(JSON.parse(read('agent-map.json'))).toMatchObject({
    dev,
    'dev-frontend': dev,
    'dev-backend': dev,
    'eng-mgr': { agentId: 'b4-eng-mgr', actor: 'eng-mgr-agent' },
    qa: {},
  });
  expect(JSON.parse(read('demo/agent-map.json')).hwlab.runner).toBe('hwlab');
  for (const role of ['dev', 'qa', 'eng-mgr'])
    for (const verb of [/bd show/, /--claim/, /rouse ask/, /rouse delegate/, /bd close .*--reason/])
      expect(read(`${role}/SOUL.md`)).toMatch(verb);
});
