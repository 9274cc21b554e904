// Usage: node bd-imitation.mjs FOLDER ARGS...
//
// Makes the real bd 0.62 behave as a later version does, in the ways that bear on Rouse. It follows a reading of
// bd's source, and proves nothing about the later versions themselves. It shares no code with Rouse's own table of
// versions. A flag that it does not take out reaches the real bd, which refuses what it does not know.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

const [home, ...typed] = process.argv.slice(2);
const setup = JSON.parse(readFileSync(join(home, 'setup.json'), 'utf8'));
const { version, embedded, callMs = 0, idMs = 0 } = setup;
const beadsDir = process.env.BEADS_DIR ?? join(process.cwd(), '.beads');
const exported = join(beadsDir, 'issues.jsonl');
const since = (first) => version.localeCompare(first, 'en', { numeric: true }) >= 0;

const end = typed.includes('--') ? typed.indexOf('--') : typed.length;
let flags = typed.slice(0, end).filter((arg) => arg.startsWith('-'));
const [command, ...words] = [
  ...typed.slice(0, end).filter((arg) => !arg.startsWith('-')),
  ...typed.slice(end + 1),
];
const isFlag = (name) => (flag) => flag === `--${name}` || flag.startsWith(`--${name}=`);
const valuesOf = (name) => flags.filter(isFlag(name)).map((flag) => flag.slice(name.length + 3));
const actor = valuesOf('actor')[0] ?? process.env.BD_ACTOR;

/** Takes a flag that the real bd lacks, if this version has it. */
function take(name, first) {
  if (!since(first)) return [];
  const values = valuesOf(name);
  flags = flags.filter((flag) => !isFlag(name)(flag));
  return values;
}

function real(args, { stdio = 'pipe', env } = {}) {
  const options = { stdio, encoding: 'utf8', maxBuffer: Infinity, env: { ...process.env, ...env } };
  return spawnSync(setup.real, [...(actor ? [`--actor=${actor}`] : []), ...args], options);
}
const pass = (ids = words) => real([command, ...flags, '--', ...ids], { stdio: 'inherit' }).status;
const passAsTyped = () => real(typed, { stdio: 'inherit' }).status;
const list = (...filters) => JSON.parse(real(['list', '--json', '--limit=0', '--all', ...filters]).stdout);
const read = (ids) => new Map(list(`--id=${ids.join(',')}`).map((bead) => [bead.id, bead]));

function fail(message, status = 1) {
  console.error(message);
  return status;
}

/** Embedded Dolt has one lock and no queue: a bd that finds it taken tries again after ever longer pauses. */
async function takeLock() {
  const lock = openSync(join(home, 'dolt.lock'), 'w');
  for (let pause = 500; !tryLock(lock); pause = Math.min(pause * 1.5, 5000))
    await sleep(pause * (0.5 + Math.random()));
}

/** Closes with the real bd, and then reopens each parent that it closed but `mayClose` would not have. */
function closeEach(closings, extra, mayClose) {
  const printed = [];
  for (const reason of new Set(closings.map(([, each]) => each))) {
    const ids = closings.filter(([, each]) => each === reason).map(([id]) => id);
    const args = ['close', '--json', ...extra.flags, `--reason=${reason}`, '--', ...ids];
    const { status, stdout, stderr } = real(args, extra);
    if (status !== 0) process.exit(fail(stderr + stdout));
    printed.push(...JSON.parse(stdout));
  }
  const parents = [...read(closings.map(([id]) => id)).values()].flatMap(({ parent }) => parent ?? []);
  for (const parent of parents.length > 0 ? read(parents).values() : [])
    if (parent.close_reason === 'all steps complete' && !mayClose(parent))
      real(['update', parent.id, '--status=open']);
  if (setup.undoesCloses) real(['update', '--status=open', '--assignee=', ...closings.map(([id]) => id)]);
  return printed;
}

const COMMANDS = {
  init() {
    const { database, port } = setup.server;
    const server = [`--database=${database}`, '--server-host=127.0.0.1', `--server-port=${port}`];
    const { status } = real([...typed, ...server], { stdio: 'inherit' });
    const file = join(beadsDir, 'metadata.json');
    if (embedded) writeFileSync(file, readFileSync(file, 'utf8').replace('"server"', '"embedded"'));
    return status;
  },

  list() {
    const most = since('1.3.0') && Number(process.env.BEADS_MAX_ROWS);
    return most && list().length > most ? fail('Error: too many rows', 2) : passAsTyped();
  },

  ready() {
    const due = ({ defer_until: until }) => Date.parse(until) <= Date.now();
    for (const { id } of since('1.3.0') ? list('--status=deferred').filter(due) : [])
      real(['update', id, '--status=open', '--defer=']);
    return passAsTyped();
  },

  status() {
    take('no-blocked', '1.3.0');
    return pass();
  },

  show() {
    if (!since('1.0.5') || take('include-comments', '1.0.5').length > 0 || valuesOf('json').length === 0)
      return pass();
    const beads = JSON.parse(real(['show', ...flags, '--', ...words]).stdout);
    console.log(JSON.stringify(beads.map((bead) => ({ ...bead, comments: undefined }))));
    return 0;
  },

  update() {
    if (since('1.0.1') && valuesOf('defer')[0] && valuesOf('status').length === 0)
      flags.push('--status=deferred');
    const [[status], [assignee]] = [take('if-status', '1.3.0'), take('if-assignee', '1.3.0')];
    const claiming = valuesOf('claim').length > 0;
    if (claiming && since('1.3.0')) appendFileSync(join(home, 'leases'), `${words.join('\n')}\n`);
    if (claiming && setup.tearsClaims && !existsSync(join(home, 'torn'))) {
      writeFileSync(join(home, 'torn'), '');
      real(['update', '--claim', words[0]]);
      process.kill(process.pid, 'SIGKILL');
    }
    if (status === undefined && assignee === undefined) return pass();
    if (claiming) return fail('Error: cannot combine --if-assignee/--if-status with --claim');
    const beads = read(words);
    const asExpected = (bead) =>
      bead?.status === (status ?? bead?.status) &&
      (bead.assignee ?? '') === (assignee ?? bead.assignee ?? '');
    const matching = words.filter((id) => asExpected(beads.get(id)));
    const written = matching.length > 0 ? pass(matching) : 0;
    return written || (matching.length < words.length ? fail('Error updating: status mismatch', 13) : 0);
  },

  /** Takes back every claim that has a lease, as if a long time had passed without a heartbeat. */
  reclaim() {
    const leased = existsSync(join(home, 'leases'))
      ? readFileSync(join(home, 'leases'), 'utf8').split('\n')
      : [];
    for (const { id } of list('--status=in_progress'))
      if (leased.includes(id)) real(['update', id, '--status=open', '--assignee=']);
    return 0;
  },

  close() {
    const reasons = take('reason', '0');
    const perId = since('1.0.5') && reasons.length > 1;
    if (perId && reasons.length !== words.length)
      return fail('Error: provide one reason, or one for each issue');
    const closings = words.map((id, index) => [id, (perId ? reasons[index] : reasons.at(-1)) ?? 'Closed']);
    const isFrame = ({ issue_type: type, ephemeral, labels }) =>
      type === 'molecule' || ephemeral || labels?.includes('template');
    console.log(
      JSON.stringify(closeEach(closings, { flags }, (parent) => !since('1.0.3') || isFrame(parent))),
    );
    return 0;
  },

  /** Only its `close`, which checks nothing and closes no parent. */
  async batch() {
    if (!since('1.0.1')) return passAsTyped();
    const tokens = (line) =>
      [...line.matchAll(/"((?:\\.|[^"\\])*)"|\S+/gs)].map(
        ([bare, text]) => text?.replace(/\\(["\\])/g, '$1') ?? bare,
      );
    const lines = readFileSync(0, 'utf8').trim().split('\n').map(tokens);
    if (lines.some(([verb]) => verb !== 'close')) return fail('Error: unsupported batch command');
    await sleep(idMs * lines.length);
    const closings = lines.map(([, id, ...reason]) => [id, reason.join(' ')]);
    closeEach(closings, { flags: ['--force'], env: { BD_VALIDATION_ON_CLOSE: 'none' } }, () => false);
    console.log(JSON.stringify({ operations: lines.length, status: 'ok' }));
    return 0;
  },

  import() {
    const allowsStale = take('allow-stale', '1.1.0').length > 0 && !setup.ignoresAllowStale;
    if (allowsStale || !since('1.0.5')) return pass();
    const own = new Map(list().map(({ id, updated_at: at }) => [id, Date.parse(at)]));
    const isStale = ({ id, updated_at: at }) => Date.parse(at) < own.get(id) + Number(since('1.1.0'));
    const lines = readFileSync(words[0], 'utf8').trim().split('\n');
    const kept = lines.filter((line) => !isStale(JSON.parse(line)));
    writeFileSync(join(home, 'import.jsonl'), kept.join('\n'));
    return kept.length > 0 ? pass([join(home, 'import.jsonl')]) : 0;
  },

  /** The real bd lets only like types block each other, so the blocker changes its type for a moment. */
  dep() {
    const [verb, id, blocker] = words;
    if (verb !== 'add' || !since('1.3.0')) return passAsTyped();
    const [own, other] = [id, blocker].map((each) => read([each]).get(each).issue_type);
    if (own !== other) real(['update', blocker, `--type=${own}`]);
    const status = passAsTyped();
    if (own !== other) real(['update', blocker, `--type=${other}`]);
    return status;
  },
};

const READS = ['list', 'ready', 'show', 'export', 'comments'];

async function main() {
  if (command === 'version') return (console.log(`bd version ${version} (imitation)`), 0);
  // The real bd has only a server, whatever the ledger's files say.
  process.env.BEADS_DOLT_SERVER_MODE = '1';
  if (embedded) await takeLock();
  await sleep(callMs + (['update', 'close', 'show'].includes(command) ? idMs * words.length : 0));
  if (version === '1.0.4' && !embedded && ![...READS, 'import'].includes(command))
    if (statSync(exported, { throwIfNoEntry: false })?.size) real(['import', exported]);

  const status = await (Object.hasOwn(COMMANDS, command) ? COMMANDS[command] : passAsTyped)();
  if (existsSync(beadsDir)) writeFileSync(join(beadsDir, '.local_version'), `${version}\n`);
  if (setup.exportsItself && !READS.includes(command)) {
    real(['export', `--output=${exported}`]);
    if (process.env.BD_EXPORT_GIT_ADD !== 'false') spawnSync('git', ['add', '--force', exported]);
  }
  return status;
}

process.exitCode = await main();
