// Every short command, and an agent's own bd, on a small ledger and a large one.
import { execFileSync } from 'node:child_process';
import type { Project } from '../tests/support/folder.ts';
import { figure, median, sample, timed, type Row } from './measure.ts';
import { beads, inProject, SIM, type Kind, type Site } from './site.ts';

const ID = 'beads-n1x';
const SIZES = { embedded: [100, 100_000], bd: [100, 2000] } as const;
const AGAINST_NODE = ['add', 'ready'];
const AGAINST_SMALL = ['add', 'show', 'claim --next', 'status'];

/** The arguments and the input of the nth try. Those that print the whole ledger come last, and are tried less often. */
const COMMANDS: Record<string, (n: number) => [args: string[], input?: string]> = {
  add: () => [['add', 'A title', '-l', 'dev']],
  show: () => [['show', ID]],
  'claim --next': () => [['claim', '--next']],
  status: () => [['status']],
  done: (n) => [['done', `beads-n${20 + n}x`]],
  remember: () => [['remember', 'A note', '--bead', ID]],
  prime: () => [['prime']],
  why: () => [['why', ID]],
  ask: () => [['ask', ID, 'Well?']],
  questions: () => [['questions']],
  delegate: () => [['delegate', ID, 'qa', 'Check']],
  comm: () => [['comm'], `ANSWER ${ID} "Yes"`],
  'check-comments': () => [['check-comments']],
  sim: (n) => [['sim'], `WAKE dev beads-n${40 + n}x`],
  dispatch: (n) => [['dispatch'], `WAKE dev beads-n${60 + n}x`],
  runs: () => [['runs']],
  evidence: () => [['evidence', 'beads-n60x']],
  verify: () => [['verify']],
  cancel: (n) => [['cancel', `beads-n${80 + n}x`]],
  retry: (n) => [['retry', `beads-n${80 + n}x`]],
  edit: (n) => [['edit', ID, '--title', `Title ${n}`]],
  comment: () => [['comment', ID, 'Noted']],
  tell: () => [['tell', ID, 'Keep the flag']],
  drop: (n) => [['drop', `beads-n${80 + n}x`]],
  reopen: (n) => [['reopen', `beads-n${80 + n}x`]],
  inbox: () => [['inbox']],
  reviews: () => [['reviews']],
  report: () => [['report']],
  logs: () => [['logs', 'beads-n60x']],
  backup: (n) => [['backup', `../backup-${n}`]],
  pause: () => [['pause']],
  doctor: () => [['doctor']],
  plan: (n) => [['plan', '-'], `- [ ] One ${n} (id: a)\n- [ ] Two ${n} (after: a)`],
  ready: () => [['ready']],
  list: () => [['list']],
  watch: () => [['watch']],
  export: () => [['export']],
};
const AGENT_CALLS = [
  'show $ROUSE_BEAD_ID',
  'comments add $ROUSE_BEAD_ID Noted',
  'ready --limit 10',
  'close $ROUSE_BEAD_ID',
];

async function bareNode(): Promise<number> {
  return median(
    await sample(21, () => timed(() => execFileSync(process.execPath, ['-e', '0'], { env: {} }))),
  );
}

/** As the agent's own shell times them. */
async function agentCalls(project: Project): Promise<[string, number][]> {
  const loops = AGENT_CALLS.map(
    (call) =>
      `from=$EPOCHREALTIME; for n in {1..10}; do bd ${call} &>/dev/null || exit; done; echo $from $EPOCHREALTIME`,
  );
  project.setMap({ dev: { runner: 'command', command: ['bash', '-c', loops.join('\n')] } });
  const lines = (await project.ok(['dispatch'], { input: 'WAKE dev beads-n99x' })).split('\n');
  return lines.map((line, index) => {
    const [from = NaN, to = NaN] = line.split(' ').map(Number);
    return [`An agent's \`bd ${AGENT_CALLS[index]?.replace(/ \$.*/, '') ?? ''}\``, (to - from) * 100];
  });
}

function timeAll(site: Site, kind: Kind, size: number): Promise<Map<string, number>> {
  return inProject(site, kind, SIM, beads(size), async (project) => {
    await project.ok(['init']);
    await project.ok(['status']);
    const times = new Map<string, number>();
    for (const [name, line] of Object.entries(COMMANDS)) {
      const tries = kind === 'embedded' && (size <= 100 || AGAINST_SMALL.includes(name)) ? 11 : 3;
      const once = (n: number): Promise<number> => timed(() => project.ok(line(n)[0], { input: line(n)[1] }));
      times.set(name, median(await sample(tries, once)));
    }
    return new Map([...times, ...(await agentCalls(project))]);
  });
}

export async function* commands(site: Site): AsyncGenerator<Row> {
  const node = await bareNode();
  yield { work: 'Baseline: `node -e 0`', result: `${figure(node)} ms` };
  const columns: Map<string, number>[] = [];
  for (const kind of ['embedded', 'bd'] as const)
    for (const size of SIZES[kind]) columns.push(await timeAll(site, kind, size));
  const at = (column: number, name: string): number => columns[column]?.get(name) ?? NaN;
  for (const name of AGAINST_NODE) {
    const ratio = at(0, name) / node;
    yield {
      work: `\`rouse ${name}\`, 100 beads, embedded`,
      result: `${figure(ratio)}× bare Node`,
      target: '3× at most',
      met: ratio <= 3,
    };
  }
  for (const name of AGAINST_SMALL) {
    const ratio = at(1, name) / at(0, name);
    yield {
      work: `\`rouse ${name}\`, 100,000 beads against 100`,
      result: `${figure(ratio)}× the time`,
      target: '2× at most',
      met: ratio <= 2,
    };
  }
  for (const name of columns[0]?.keys() ?? []) {
    const times = columns.map((_, column) => figure(at(column, name)));
    yield {
      work: name in COMMANDS ? `\`rouse ${name}\`` : name,
      result: `embedded ${times[0]} / ${times[1]} ms; bd ${times[2]} / ${times[3]} ms`,
    };
  }
}
