// The part of bd's command line that is open to agents. Whatever is not listed here is refused.
import { parseArgs } from 'node:util';
import { RouseError } from '../../../shared/support/errors.ts';

/** Flags are written as `name`, `name/s` with a short form, and end in `=` if they take a value. */
const TEXTS = `title= description/d= body-file= stdin design= design-file= acceptance= notes= append-notes=
  priority/p= assignee/a= type/t= parent= estimate/e= due= defer= external-ref= spec-id=`;
const FILTERS = 'label/l= assignee/a= type/t= priority/p= parent= limit/n= flat pretty plain';

const WRITES = {
  create: `${TEXTS} labels/l= label= deps= no-inherit-labels silent`,
  update: `${TEXTS} status/s= claim add-label= remove-label= set-labels= allow-empty-description`,
  close: 'reason/r= reason-file= force/f suggest-next',
  'comments add': 'file/f= stdin author/a=',
  'dep add': 'type/t= blocked-by= depends-on=',
  'dep remove': '',
  'label add': '',
  'label remove': '',
  remember: 'key=',
} as const;

/** On a bd ledger a read takes all of bd's own flags. These are the ones that the embedded ledger knows. */
const READS = {
  show: 'long short include-comments',
  list: `${FILTERS} status/s= all ready`,
  ready: `${FILTERS} unassigned/u`,
  blocked: '',
  search: FILTERS,
  children: '',
  comments: '',
  'dep list': '',
  'label list': '',
  memories: '',
  recall: '',
  prime: '',
  status: '',
} as const;

const READS_OF_BD_ALONE = [
  'count',
  'dep tree',
  'dep cycles',
  'epic status',
  'graph',
  'help',
  'info',
  'label list-all',
  'query',
  'stale',
  'statuses',
  'types',
  'version',
  'where',
];

const ALIASES: Record<string, string> = {
  add: 'create',
  new: 'create',
  done: 'close',
  view: 'show',
  stats: 'status',
  comment: 'comments add',
  'dep rm': 'dep remove',
  '--help': 'help',
  '-h': 'help',
  '--version': 'version',
};

const GLOBALS = 'json quiet/q verbose/v actor= no-daemon no-color sandbox';
/**
 * These would reach another ledger, write a file beside this one, or never end. A short flag can follow others in one
 * word, as in `-qw`, but what follows `l`, `n`, `p`, `s` or `t` is that flag's value.
 */
const NEVER =
  /^(?:--(?:db|directory|global|profile|output|watch|dolt-auto-commit|repo|rig|claim)(?:=|$)|-[^-=lnpst]*[Cow])/;

export type Write = keyof typeof WRITES;
/** The writes that each ledger carries out in its own way. */
export type ChangeName = Exclude<Write, 'close' | 'comments add'>;
export type Read = keyof typeof READS;

/** A command line whose command is known. */
export type BdCommand = ({ writes: true; name: Write } | { writes: false; name: string }) & {
  rest: string[];
};

export interface Parsed {
  words: string[];
  /** Each flag with every value that it was given; a switch has `true`. */
  flags: Map<string, string[]>;
}

export const EVERYDAY = [...Object.keys(WRITES), ...Object.keys(READS)].join(', ');

export function isEmbeddedRead(name: string): name is Read {
  return Object.hasOwn(READS, name);
}

export function recognise(args: readonly string[]): BdCommand {
  if (args.some((arg) => arg.includes('\0')))
    throw new RouseError('invalid', 'An argument holds a NUL character.');
  let start = 0;
  while (args[start]?.startsWith('-') && !Object.hasOwn(ALIASES, args[start] ?? ''))
    start += args[start] === '--actor' ? 2 : 1;
  for (const length of [2, 1]) {
    const typed = args.slice(start, start + length).join(' ') || 'help';
    const name = Object.hasOwn(ALIASES, typed) ? (ALIASES[typed] as string) : typed;
    const rest = [...args.slice(0, start), ...args.slice(start + length)];
    const writes = Object.hasOwn(WRITES, name);
    if (!writes && !isEmbeddedRead(name) && !READS_OF_BD_ALONE.includes(name)) continue;
    if (['--help', '-h'].includes(rest[0] ?? ''))
      return { writes: false, name: 'help', rest: name.split(' ') };
    if (writes) return { writes, name: name as Write, rest };
    // bd finds a subcommand even behind flags.
    const never = rest.find((arg) => NEVER.test(arg) || (name === 'comments' && arg === 'add'));
    if (never) throw new RouseError('refused', `'bd ${name}' cannot take ${never} here.`);
    return { writes, name, rest };
  }
  throw new RouseError(
    'refused',
    `'bd ${args[start] ?? ''}' is refused: through Rouse, bd works on beads, and cannot destroy, sync or reconfigure the ledger. Changes are saved as they are made. It offers: ${EVERYDAY}.`,
  );
}

export function parse(name: Write | Read, args: string[]): Parsed {
  const specs = `${{ ...WRITES, ...READS }[name]} ${GLOBALS}`.matchAll(/([\w-]+)(?:\/(\w))?(=)?/g);
  const options = Object.fromEntries(
    [...specs].map(([, long = '', short, value]) => [
      long,
      { type: value ? 'string' : 'boolean', ...(short && { short }) } as const,
    ]),
  );
  // Not strict, since bd lets a value start with a dash.
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const parsed: Parsed = { words: [], flags: new Map() };
  for (const token of tokens) {
    if (token.kind === 'positional') parsed.words.push(token.value);
    if (token.kind !== 'option') continue;
    const type = Object.hasOwn(options, token.name) ? options[token.name]?.type : undefined;
    if (!type)
      throw new RouseError(
        'refused',
        `'bd ${name}' cannot take ${token.rawName} here. It takes: --${Object.keys(options).join(', --')}.`,
      );
    if (type === 'string' && token.value === undefined)
      throw new RouseError('invalid', `${token.rawName} needs a value.`);
    if (type === 'string' || token.value !== 'false')
      parsed.flags.set(token.name, [...(parsed.flags.get(token.name) ?? []), token.value ?? 'true']);
  }
  for (const ignored of ['actor', 'author', 'verbose', 'no-daemon', 'no-color', 'sandbox'])
    parsed.flags.delete(ignored);
  return parsed;
}
