// A project whose fleet was killed at work: how a release makes one, and how it is kept as files and brought back.
// Free of vitest, so that record.ts can use it too.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../shared/store/database.ts';
import { isVersionAtLeast } from '../../shared/support/text.ts';
import { script, type Project } from '../support/folder.ts';
import { tamper } from '../support/state.ts';
import { until } from '../support/wait.ts';

export const MERGE = 'rouse/integration';
const MAP = 'agents/agent-map.json';
const LEDGER_ID = '.beads/rouse/id';

// While the file `night` exists, one agent fails and another hangs. So does the check of the bead that the file names.
const HANG = 'touch "$HOME/hangs-$name"; sleep 100';
const AGENT = `set -e; name=\${ROUSE_BEAD_ID#beads-}; echo $name >> "$HOME/starts"
echo '{"tokens": 100, "dollars": 0.5}' > "$ROUSE_USAGE_FILE"
if [ $name = asks ] && ! grep -q 8080 "$ROUSE_PROMPT_FILE"; then exec rouse ask "$ROUSE_BEAD_ID" 'Which port?'; fi
echo work > $name.txt; echo "Wrote $name"
if [ -e "$HOME/night" ]; then case $name in parked) exit 3;; killed) ${HANG};; esac; fi
bd close "$ROUSE_BEAD_ID" --reason Written`;
const CHECK = `if [ -s "$HOME/night" ]; then name=$(cat "$HOME/night"); if [ -e $name.txt ]; then ${HANG}; fi; fi\n`;

export function git({ dir, env }: Project, args: string[], input?: Buffer): string {
  const user = ['-c', 'user.name=User', '-c', 'user.email=user@example.invalid'];
  return execFileSync('git', [...user, ...args], { cwd: dir, env, input, encoding: 'utf8' });
}

/** What the release itself says of a project, which every later one must say too. */
export async function readAll(project: Project) {
  const { ok, records, pruned, head } = await project.json(['verify']);
  const db = new Database(join(project.stateDir, 'state.db'));
  const hasEvents = db.value(`SELECT 1 FROM sqlite_schema WHERE name = 'events'`);
  const events = hasEvents ? db.all(`SELECT json_set(doc, '$.seq', seq) FROM events ORDER BY seq`) : [];
  db.close();
  return {
    beads: [...(await project.beads()).values()],
    runs: await project.json(['runs']),
    verified: { ok, records, pruned, head },
    events,
  };
}

/** Reading folds SQLite's logs in, so the databases are then put back byte for byte as the kill left them. */
export async function readWithoutFolding(project: Project) {
  const files = () =>
    globSync(['*.db', '*.db-wal', '*.db-shm'], { cwd: project.stateDir }).map((name) =>
      join(project.stateDir, name),
    );
  const left = files().map((file) => [file, readFileSync(file)] as const);
  const read = await readAll(project);
  for (const file of files()) rmSync(file);
  for (const [file, bytes] of left) writeFileSync(file, bytes, { mode: 0o600 });
  return read;
}

/**
 * Leaves these beads, and merges none of their work into main:
 *   pruned, landed  done; the files of the first one's evidence are pruned
 *   asks            waits for an answer
 *   parked          failed all its attempts
 *   reviewed        waits for a person, from release 0.2.0 on
 *   stopped         a shutdown stopped its check, which left a checkpoint; its role is paused
 *   checking        its work is pushed, and its check is running
 *   killed          its agent is running
 *   later           waits for the last
 */
export async function leaveInMidFlight(project: Project, release: string): Promise<void> {
  const hasReview = isVersionAtLeast(release, '0.2.0');
  project.write('check.sh', CHECK);
  for (const args of [
    ['init', '-q'],
    ['checkout', '-qB', 'main'],
    ['add', 'check.sh'],
    ['commit', '-qm', 'Start'],
  ])
    git(project, args);
  const dev = script(AGENT, {
    repo: '..',
    merge: MERGE,
    verify: ['sh', 'check.sh'],
    concurrency: 2,
    maxAttempts: 2,
  });
  project.setMap({ dev, ops: dev, ...(hasReview && { careful: { ...dev, review: 'person' } }) });
  const bead = (name: string, more = {}) => ({ id: `beads-${name}`, title: name, labels: ['dev'], ...more });
  project.write('../night', '');

  await project.seed([bead('pruned')]);
  await project.ok(['drain']);
  await project.ok(['prune', '--older-than', '0']);
  await project.seed([
    bead('landed'),
    bead('asks'),
    bead('parked'),
    ...(hasReview ? [bead('reviewed', { labels: ['careful'] })] : []),
  ]);
  await project.run(['drain']);

  const stopWhenHanging = async (signal: NodeJS.Signals, checked: string, ...agents: string[]) => {
    project.write('../night', checked);
    const fleet = project.start(['up', '--yes']);
    for (const name of [checked, ...agents])
      await until(() => existsSync(join(project.base, `hangs-${name}`)), `${name} to hang`, 90_000);
    await fleet.stop(signal);
  };
  await project.seed([bead('stopped', { labels: ['ops'] })]);
  await stopWhenHanging('SIGTERM', 'stopped');
  await project.ok(['pause', 'ops']);
  await project.seed([bead('checking'), bead('killed'), bead('later', { dependsOn: ['beads-killed'] })]);
  await stopWhenHanging('SIGKILL', 'checking', 'killed');
}

/** Workspaces are left out, since they belong to their host. So is SQLite's `-shm` index, which it makes again. */
export async function save(project: Project, folder: string): Promise<void> {
  const read = { dir: project.dir, ...(await readWithoutFolding(project)) };
  for (const name of globSync(['*.db', '*.db-wal'], { cwd: project.stateDir }))
    cpSync(join(project.stateDir, name), join(folder, 'state', name));
  cpSync(join(project.dir, MAP), join(folder, 'agent-map.json'));
  if (project.ledger) cpSync(join(project.dir, LEDGER_ID), join(folder, 'ledger-id'));
  writeFileSync(join(folder, 'repository.fast-export'), git(project, ['fast-export', '--branches']));
  writeFileSync(join(folder, 'read.json'), `${JSON.stringify(read)}\n`);
}

export function restore(project: Project, folder: string): Awaited<ReturnType<typeof readAll>> {
  const file = (name: string) => readFileSync(join(folder, name));
  const { dir, ...read } = JSON.parse(file('read.json').toString());
  git(project, ['init', '-q']);
  git(project, ['fast-import', '--quiet'], file('repository.fast-export'));
  git(project, ['checkout', '-qf', 'main']);
  project.write(MAP, file('agent-map.json'));
  cpSync(join(folder, 'state'), project.stateDir, { recursive: true });
  if (project.ledger) {
    project.write(LEDGER_ID, file('ledger-id'));
    project.ledger.seed(read.beads);
  }
  // A merge queue is known by the path of its repository.
  if (read.events.length > 0)
    tamper(
      project,
      `UPDATE merge_queues SET repo = '${project.dir}', doc = replace(doc, '${dir}', '${project.dir}')`,
    );
  return read;
}
