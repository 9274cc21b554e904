// How the `history` part calls each command. It fails on a command that is missing here.

export interface Call {
  args: string[];
  input?: string;
  /** It has nothing to act on in this project, and says so. */
  isRefused?: true;
}

export interface Subjects {
  /** Closed beads, each with a run. The first has printed the most. */
  closed: string[];
  /** Open beads that no agent takes. */
  open: string[];
  /** A ready bead of the role `dev`, for each of two pipes. */
  ready: string[];
  dir: string;
}

const call = (...args: string[]): Call => ({ args });
const refused = (...args: string[]): Call => ({ args, isRefused: true });
const reading = (...args: string[]): Call[] => [call(...args), call(...args, '--json')];

/** In the order in which they are run. `up`, `open`, `stop`, `serve`, `mcp` and `prune` are run apart, and `demo` has a ledger of its own. */
export function callsOn({ closed, open, ready, dir }: Subjects): Call[] {
  const [largest = '', other = ''] = closed;
  const [mine = '', dropped = ''] = open;
  const exported = JSON.stringify({ id: 'rs-elsewhere', title: 'From another copy', labels: ['human'] });
  return [
    ...['list', 'ready', 'status', 'prime', 'questions', 'inbox', 'reviews', 'runs', 'report'].flatMap(
      (name) => reading(name),
    ),
    call('report', '--markdown'),
    ...reading('list', '--search', 'bead'),
    ...['show', 'why', 'logs', 'runs', 'evidence'].flatMap((name) => reading(name, largest)),
    call('evidence', largest, '--out', `${dir}/proof`),
    ...['export', 'verify', 'doctor', 'service', 'watch', 'help'].map((name) => call(name)),
    call('backup', `${dir}/backup`),
    call('verify', '--state-dir', `${dir}/backup`),
    call('bd', 'list', '--all', '--limit', '0', '--json'),

    call('add', 'One more', '-l', 'human'),
    { args: ['plan', '-'], input: '- [ ] Planned (labels: human)\n' },
    ...['import', 'merge'].map((name) => ({ args: [name, '-'], input: exported })),
    call('claim', mine),
    call('remember', 'Why it is so'),
    ...['comment', 'ask', 'answer', 'tell'].map((name) => call(name, mine, 'Some words')),
    call('delegate', mine, 'human', 'A follow-up'),
    { args: ['comm'], input: `ASK ${mine} Which?\nANSWER ${mine} This\n` },
    call('check-comments'),
    call('edit', mine, '--title', 'Renamed'),
    call('done', mine),
    call('drop', dropped),
    call('reopen', other),
    ...['pause', 'resume'].map((name) => call(name)),
    ...['diff', 'approve', 'revert', 'cancel', 'retry'].map((name) => refused(name, largest)),
    refused('reject', largest, 'No'),
    call('init'),
    ...['sim', 'dispatch'].map((name, index) => ({
      args: [name],
      input: `WAKE dev ${ready[index] ?? ''}\n`,
    })),
    call('drain'),
  ];
}

/** Every MCP tool that reads, but `diff`, with its longest list. */
export const toolCallsOn = (largest: string): [string, Record<string, unknown>][] => [
  ['status', {}],
  ['inbox', {}],
  ['report', { limit: 200 }],
  ['list', { limit: 200 }],
  ['list', { search: 'bead', limit: 200 }],
  ['listRuns', { limit: 200 }],
  ['show', { ids: [largest] }],
  ['why', { id: largest }],
  ['transcript', { id: largest }],
];

/** Requests whose query makes them read more than the route does by default. */
export const queriesOn = (largest: string): string[] => [
  '/api/beads?search=bead',
  '/api/beads?search=b',
  '/api/beads?search=nowhere',
  '/api/beads?state=done&label=dev',
  `/api/graph?around=${largest}`,
  '/api/next-run?labels=dev',
];
