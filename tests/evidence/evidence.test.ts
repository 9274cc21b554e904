import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gate, loggingAgents, statusOf } from '../fleet/agents.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers, script, type Project } from '../support/project.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';

const closing = (text: string, more = {}) => ({ dev: script(text, { closeOnSuccess: true, ...more }) });
const DEV = { labels: ['dev'] };

async function drained(map: Record<string, object>, count = 1) {
  const project = createProject('embedded', map);
  const ids = await project.seed(Array.from({ length: count }, () => DEV));
  await project.ok(['drain']);
  return { project, id: ids[0]! };
}

/** The bead's evidence as `rouse evidence --out` writes it, checked by sha256sum. */
async function bundleOf(project: Project, id: string) {
  const out = join(project.base, `out-${id}`);
  await project.ok(['evidence', id, '--out', out]);
  execFileSync('sha256sum', ['--strict', '-c', 'SHA256SUMS'], { cwd: out });
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]),
  );
}

onBothLedgers('evidence', (kind) => {
  test('is left by every run, failed ones too', async () => {
    const once = `if grep -q 'last failure' "$ROUSE_PROMPT_FILE"; then echo second; mkdir d; echo kept > 'd/a\\b'; else echo first >&2; exit 1; fi`;
    const project = createProject(kind, { ...closing(once), qa: { runner: 'sim' } });
    const [id, simulated] = await project.seed([DEV, { labels: ['qa'] }]);
    await project.ok(['drain']);
    expect(await project.json(['evidence', id!])).toMatchObject([
      { run: { outcome: 'failed', failure: { class: 'agent_blocker' } } },
      { run: { outcome: 'done', attempt: 2 }, serviceId: expect.stringMatching(/^dev@/) },
    ]);
    expect(await project.json(['evidence', simulated!])).toHaveLength(1);
    const [last] = await project.json(['runs', id!]);
    expect(last.trace.map(({ type }: { type: string }) => type).join()).toMatch(
      /^create,start,(trace,)+finish,cleanup$/,
    );
    expect(await bundleOf(project, last.id)).toMatchObject({
      'output.log': 'second\n',
      'a\\b': 'kept\n',
      'prompt.md': expect.stringContaining('first'),
    });
    expect(await project.ok(['verify'])).toContain('Intact: 3 records');
  });
});

test('verify names the run whose evidence was altered, removed or reordered', async () => {
  const { project } = await drained(closing('echo "work on $ROUSE_BEAD_ID" > note'), 3);
  const runs = (await project.json(['runs'])).sort(
    (a: never, b: never) => a['evidence'][0]['seq'] - b['evidence'][0]['seq'],
  );
  const note = runs[1].artifacts.find(({ name }: { name: string }) => name === 'files/note').sha256;
  const { head } = await project.json(['verify']);
  const cases: [string, number, RegExp][] = [
    [
      `UPDATE blobs SET bytes = CAST(replace(CAST(bytes AS TEXT), 'work', 'wOrk') AS BLOB) WHERE sha256 = '${note}'`,
      1,
      /files\/note was altered/,
    ],
    [`DELETE FROM blobs WHERE sha256 = '${note}'`, 1, /files\/note was removed/],
    [`UPDATE evidence SET body = replace(body, '"done"', '"dome"') WHERE seq = 2`, 1, /altered/],
    [`UPDATE evidence SET body = x'ff' || body WHERE seq = 1`, 0, /altered/],
    [`DELETE FROM evidence WHERE seq = 2`, 1, /removed/],
    [`DELETE FROM evidence WHERE seq = 3`, 2, /removed/],
    [
      `UPDATE evidence SET seq = seq + 10 WHERE seq < 3; UPDATE evidence SET seq = 13 - seq WHERE seq > 10`,
      0,
      /moved/,
    ],
    [`UPDATE runs SET doc = json_set(doc, '$.closeReason', 'More') WHERE id = '${runs[2].id}'`, 2, /differs/],
    [`DELETE FROM runs WHERE id = '${runs[0].id}'`, 0, /No run names/],
  ];
  for (const [index, [sql, victim, fault]] of cases.entries()) {
    const stateDir = join(project.base, `copy-${index}`);
    cpSync(project.stateDir, stateDir, { recursive: true, filter: (path) => !path.endsWith('.sock') });
    tamper({ stateDir }, sql);
    const { status, stdout } = await project.run(['verify', '--state-dir', stateDir]);
    expect([sql, status, stdout]).toEqual([
      sql,
      1,
      expect.stringMatching(new RegExp(`^${runs[victim].id}: .*${fault.source}`, 'm')),
    ]);
  }
  await project.ok(['verify', '--anchor', head.sha256]);
  expect((await project.run(['verify', '--anchor', 'f'.repeat(64)])).status).toBe(1);
});

test('pruning removes old files and leaves the chain checkable', async () => {
  const { project, id } = await drained(closing('echo said; echo "$ROUSE_BEAD_ID" private > note'));
  expect((await project.json(['prune', '--older-than', '1'])).files).toBe(0);
  expect((await project.json(['prune', '--older-than', '0', '--dry-run'])).files).toBe(2);
  expect(await project.ok(['logs', id])).toBe('said');
  await project.ok(['prune', '--older-than', '0']);
  expect(await project.json(['verify'])).toMatchObject({ ok: true, files: 1, pruned: 2 });
  await project.ok(['prune', '--older-than', '0', '--work']);
  expect(await project.json(['verify'])).toMatchObject({ ok: true, files: 0, pruned: 3 });
  expect(await project.ok(['logs', id])).toContain('pruned');
  expect(readFileSync(join(project.stateDir, 'state.db')).includes(`${id} private`)).toBe(false);

  await project.seed([DEV]);
  await project.ok(['drain']);
  tamper(project, 'DELETE FROM blobs');
  expect((await project.run(['verify'])).status).toBe(1);
});

test('output is followed live, and a flood is capped with the cut marked', async () => {
  const project = createProject();
  const { wait, open } = gate(project);
  project.setMap(closing(`echo begun; ${wait}; yes flood | head -c 200000000; echo; echo ended`));
  const [id] = await project.seed([DEV]);
  const logs = project.start(['logs', '-f', id!]);
  const drain = project.start(['drain']);
  await until(() => logs.stdout === 'begun\n', 'live output');
  open();
  expect((await drain.ended).status).toBe(0);
  const { stdout } = await logs.ended;
  expect(stdout.length).toBeLessThan(40_000_000);
  expect(stdout.slice(0, 12)).toBe('begun\nflood\n');
  expect(stdout.slice(-20_000)).toMatch(
    /\n\[\.\.\. Rouse cut \d+ characters here \.\.\.\]\n[flod\n]+ended\n$/,
  );
});

test("an agent sees none of the worker's secrets, and a granted one is masked everywhere", async () => {
  const leak = `env; printf %s "\${API_KEY%????????}"; sleep 0.3; echo "\${API_KEY#????????}"; echo "$API_KEY" > leak.txt
    bd comments add "$ROUSE_BEAD_ID" "Used $API_KEY"; bd close "$ROUSE_BEAD_ID" --reason "With $API_KEY"`;
  const project = createProject('embedded', { dev: script(leak, { env: ['API_KEY'], maxAttempts: 1 }) });
  const [id] = await project.seed([DEV]);
  const secrets = {
    GH_TOKEN: 'canary-gh',
    GITHUB_TOKEN: 'canary-github',
    KUBECONFIG: '/canary/kube',
    ROUSE_TOKEN: 'canary-rouse',
    REDIS_URL: project.fleetEnv.REDIS_URL,
    API_KEY: 'granted-0123abcd',
  };
  const drain = await project.run(['drain'], { env: secrets });
  const bundle = await bundleOf(project, id!);
  expect(bundle['output.log']).toMatch(/^API_KEY=.*\n/m);
  const everything = [
    drain.stdout,
    drain.stderr,
    await project.ok(['export']),
    ...Object.values(bundle),
  ].join('\n');
  expect(everything).toContain('Used ');
  // Its only copy of leak.txt was altered, so the work does not count as done.
  expect(await project.json(['runs'])).toMatchObject([{ failure: { class: 'safety_blocker' } }]);
  for (const value of [...Object.values(secrets), 'granted-', '0123abcd'])
    expect(everything).not.toContain(value);
});

test('a link out of the workspace is neither collected nor followed by cleanup', async () => {
  const project = createProject();
  const outside = project.write('outside/private', 'not for evidence');
  project.setMap(closing(`ln -s '${outside}' file; ln -s '${project.dir}/outside' folder; echo own > own`));
  const [id] = await project.seed([DEV]);
  await project.ok(['drain']);
  expect(Object.keys(await bundleOf(project, id!)).sort()).toEqual([
    'SHA256SUMS',
    'output.log',
    'own',
    'prompt.md',
    'record.json',
  ]);
  expect(readFileSync(outside, 'utf8')).toBe('not for evidence');
  expect(readdirSync(join(project.base, 'work'), { recursive: true })).toHaveLength(1);
});

test("a killed worker's files are saved, and its workspace removed", async () => {
  const project = createProject();
  const [agents, { wait, open }] = [loggingAgents(project), gate(project)];
  project.env.ROUSE_LEASE_SECONDS = '6';
  project.setMap({ dev: agents.entry({}, `echo "$ROUSE_RUN_ID" > half-done; echo written; ${wait}`) });
  const [id] = await project.seed([DEV]);
  const first = project.start(['up']);
  await until(async () => (await project.ok(['logs', id!])) === 'written', 'the work');
  await first.stop('SIGKILL');
  const [lost] = await project.json(['runs']);
  project.start(['up']);
  await until(async () => (await project.json(['runs'])).at(-1).state === 'cleaned', 'the cleanup');
  open();
  expect((await bundleOf(project, lost.id))['half-done']).toBe(`${lost.id}\n`);
  await project.ok(['verify']);
});

describe.skipIf(!hasBd)('a kill between sealing and closing', () => {
  test.each(['ledger', 'worker'])('of the %s loses no evidence and runs no agent again', async (victim) => {
    const project = createProject('bd');
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({}, 'echo work > result') });
    const [id] = await project.seed([DEV]);
    const wrapper = wrapBd(project.ledger!);
    Object.assign(project.env, wrapper.env, { ROUSE_LEASE_SECONDS: '6' });
    wrapper.setFault({ kind: 'fail', only: ['close'] });
    const services = { ledger: ['ledger'], worker: ['worker', '--role', 'dev'], watcher: ['watcher'] };
    const started = await Promise.all(Object.values(services).map((args) => project.serve(args)));
    await until(() => wrapper.calls().some(({ args }) => args.includes('close')), 'the close');
    await started[Object.keys(services).indexOf(victim)]!.stop('SIGKILL');
    wrapper.clearFault();
    await project.serve(services[victim as keyof typeof services]);

    await until(async () => (await statusOf(project, id!)) === 'closed', 'the bead to close');
    expect(agents.ids()).toEqual([id]);
    expect((await bundleOf(project, id!)).result).toBe('work\n');
  });
});
