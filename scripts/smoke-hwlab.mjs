// Takes a fixture session through the whole local HWLAB contract. Prints JSON, and classes any failure.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';

const root = join(import.meta.dirname, '..');
const fixtureFile = process.argv[2] ?? join(root, 'tests/hwlab/session.json');
const dir = mkdtempSync(join(tmpdir(), 'rouse-smoke-'));
const checks = [];

function check(kind, claim, holds) {
  if (!holds) throw Object.assign(new Error(`It does not hold that ${claim}.`), { kind });
  checks.push(claim);
}

/** With an empty environment, so that no secret is there to be read. */
function run(program, ...args) {
  const argv = [join(root, 'dist', `${program}.cjs`), ...args, '--state-dir', join(dir, 'state')];
  const { stdout, stderr } = spawnSync(process.execPath, argv, { env: {}, cwd: dir, encoding: 'utf8' });
  if (!stdout) throw new Error(`${program} printed nothing: ${stderr}`);
  const reply = JSON.parse(stdout);
  if (reply.ok === false) throw Object.assign(new Error(reply.error.message), { kind: reply.error.class });
  return reply;
}

function smoke({ agentSessionId, projectId, goal, prompt, skills = {} }) {
  const flags = (values) =>
    Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  const session = flags({ 'agent-session-id': agentSessionId });
  const stated = flags({ 'skill-commit-id': skills.commitId, 'skill-version': skills.version });
  const manager = (command, ...more) => run('hwlab-agent-mgr', command, ...session, ...more);

  const replies = [
    manager('create', ...flags({ 'project-id': projectId, goal, prompt }), ...stated),
    run('hwlab-agent-worker', 'dry-run', ...session, ...stated),
    manager('status'),
  ];
  check(
    'contract_blocker',
    'every reply names the session and its project',
    replies.every((reply) => reply.agentSessionId === agentSessionId && reply.projectId === projectId),
  );
  check('contract_blocker', 'the session completes', replies[2].status === 'completed');
  check('agent_blocker', 'the workspace is removed', readdirSync(join(dir, 'state/workspaces')).length === 0);

  const { evidence } = manager('evidence');
  check(
    'agent_blocker',
    'the dry run leaves local-only evidence',
    evidence.length > 0 && evidence.every(({ note }) => note.includes('local-only')),
  );
  check(
    'observability_blocker',
    'the evidence names its service and skills',
    evidence.every(
      (record) => record.serviceId && record.health === 'ok' && isDeepStrictEqual(record.skills, skills),
    ),
  );
  run('rouse', 'evidence', agentSessionId, '--out', 'out', '--json');
  const digestOf = (name) =>
    createHash('sha256')
      .update(readFileSync(join(dir, 'out', agentSessionId, name)))
      .digest('hex');
  check(
    'agent_blocker',
    'each digest is that of the bytes behind its URI',
    evidence.every(({ uri, name }) => uri === `evidence://${projectId}/${agentSessionId}/${digestOf(name)}`),
  );

  manager('cleanup');
  manager('cleanup');
  check(
    'contract_blocker',
    'the trace holds the five steps in order',
    manager('trace')
      .trace.map(({ type }) => type)
      .join() === 'create,start,trace,finish,cleanup',
  );
  check(
    'agent_blocker',
    'cleanup keeps the evidence',
    isDeepStrictEqual(manager('evidence').evidence, evidence),
  );
}

try {
  smoke(JSON.parse(readFileSync(fixtureFile, 'utf8')));
  console.log(JSON.stringify({ ok: true, checks }, undefined, 2));
} catch (error) {
  const kind = error.kind ?? (error instanceof SyntaxError ? 'contract_blocker' : 'environment_blocker');
  console.log(
    JSON.stringify({ ok: false, error: { class: kind, message: error.message }, checks }, undefined, 2),
  );
  process.exitCode = 1;
} finally {
  rmSync(dir, { recursive: true, force: true });
}
