// bd's everyday reads, on the embedded ledger.
import type { Bead, Comment } from '../../../shared/domain/bead.ts';
import { statusOf } from '../../../shared/reports/status.ts';
import type { Filter } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { chunks } from '../../../shared/support/lists.ts';
import { listIds, listPage, memories, prime, show } from '../operations/reading.ts';
import type { Call, Printed } from './call.ts';
import type { Read } from './grammar.ts';

const DEFAULT_LIMIT = 50;
const BEADS_PER_PAGE = 200;
const PASSAGES = ['description', 'design', 'acceptance_criteria', 'notes', 'close_reason'];

function lineOf({ id, status, priority, issue_type: type, labels, assignee, title }: Bead): string {
  const more = [labels && `[${labels.join(' ')}]`, assignee && `@${assignee}`].filter(Boolean);
  return [id, `[P${priority} ${type} ${status}]`, ...more, title].join(' ');
}

function commentLine({ author, created_at: at, text }: Comment): string {
  return `[${author}] at ${at}\n${text}\n`;
}

function pageOf(bead: Bead): string {
  const edges = bead.dependencies?.map((edge) => `${edge.depends_on_id} (${edge.type})`).join('\n');
  const sections = [
    ...PASSAGES.map((field) => [field.replace('_', ' '), bead[field]]),
    ['depends on', edges],
    ['comments', bead.comments?.map(commentLine).join('\n')],
  ].filter((section): section is [string, string] => typeof section[1] === 'string');
  return [lineOf(bead), ...sections.map(([name, text]) => `${name.toUpperCase()}\n${text}`)].join('\n\n');
}

async function named(call: Call): Promise<[Bead, ...Bead[]]> {
  const standings = await show(call.store, { ids: call.requireWords(1, 'ID') });
  return standings.map(({ bead }) => bead) as [Bead, ...Bead[]];
}

/** A long list is held only as its text, and a page at a time as beads. */
function textOfList(call: Call, ids: string[]): string {
  const isJson = call.flags.has('json');
  const pages = call.store.db.snapshot(() =>
    Array.from(chunks(ids, BEADS_PER_PAGE), (some) => {
      const beads = listPage(call.store, { ids: some }).map(({ bead }) => bead);
      // Without the lines of the array's brackets.
      return isJson ? JSON.stringify(beads, undefined, 2).slice(2, -2) : beads.map(lineOf).join('\n');
    }),
  );
  const filled = pages.filter(Boolean);
  // Joined once, since adding to the result would copy all of it again.
  const parts = filled.flatMap((page, index) => (index === 0 ? page : [isJson ? ',\n' : '\n', page]));
  return (isJson ? ['[\n', ...parts, '\n]\n'] : [...parts, '\n']).join('');
}

async function listing(call: Call, filter: Filter): Promise<Printed> {
  const limit = Number(call.flag('limit') ?? DEFAULT_LIMIT);
  if (!Number.isInteger(limit) || limit < 0) throw new RouseError('invalid', '--limit needs a whole number.');
  const found = await listIds(call.store, {
    labels: call.list('label'),
    assignee: call.flag('unassigned') ? '' : call.flag('assignee'),
    type: call.flag('type'),
    priority: call.priority(),
    parent: call.flag('parent'),
    ...filter,
    limit: limit ? limit + 1 : undefined,
  });
  const shown = found.slice(0, limit || undefined);
  if (shown.length === 0) return call.print([], 'No issues found.');
  const stderr = shown.length < found.length ? `These are the first ${limit}. '--limit 0' lists all.\n` : '';
  return { status: 0, stdout: textOfList(call, shown), stderr };
}

export const EMBEDDED_READS: Record<Read, (call: Call) => Promise<Printed>> = {
  ready: (call) => listing(call, { state: 'ready' }),
  blocked: (call) => listing(call, { state: 'blocked' }),
  search: (call) => listing(call, { search: call.requireWords(1, 'TEXT').join(' ') }),
  children: (call) => listing(call, { parent: call.requireWords(1, 'ID')[0] }),

  list(call) {
    const status = call.flag('status');
    if (status?.includes(','))
      throw new RouseError('invalid', `The embedded ledger's 'bd list' takes one status at a time.`);
    if (call.flag('all') || status === 'all') return listing(call, {});
    return listing(
      call,
      call.flag('ready') ? { state: 'ready' } : status ? { status } : { statusNot: 'closed' },
    );
  },

  async show(call) {
    const beads = await named(call);
    return call.print(beads, beads.map(pageOf).join('\n\n'));
  },

  async comments(call) {
    const [{ id, comments = [] }] = await named(call);
    return call.print(comments, comments.length > 0 ? comments.map(commentLine) : `No comments on ${id}`);
  },

  async 'dep list'(call) {
    const [{ dependencies = [] }] = await named(call);
    const beads = dependencies.flatMap(({ depends_on_id: id, type }) => {
      const bead = call.store.view.bead(id);
      return bead ? { ...bead, dependency_type: type } : [];
    });
    return call.print(
      beads,
      beads.map((bead) => `${lineOf(bead)} via ${bead.dependency_type}`),
    );
  },

  async 'label list'(call) {
    const [{ labels = [] }] = await named(call);
    return call.print(labels, labels);
  },

  async memories(call) {
    const wanted = call.words.join(' ').toLowerCase();
    const all = await memories(call.store, {});
    const found = all.filter(({ key, value }) => `${key} ${value}`.toLowerCase().includes(wanted));
    const byKey = Object.fromEntries(found.map(({ key, value }) => [key, value]));
    return call.print(
      byKey,
      found.map(({ key, value }) => `${key}: ${value}`),
    );
  },

  async recall(call) {
    const [key] = call.requireWords(1, 'KEY');
    const memory = (await memories(call.store, {})).find((kept) => kept.key === key);
    if (!memory) throw new RouseError('not_found', `There is no memory '${key}'.`);
    return call.print(memory, memory.value);
  },

  async prime(call) {
    const primer = await prime(call.store, {}, call.caller);
    return call.print(primer, primer.text);
  },

  async status(call) {
    const { total, ready, blocked, claimed, done } = statusOf(call.store, undefined).counts;
    const counts = Object.entries({
      total,
      open: ready + blocked,
      in_progress: claimed,
      blocked,
      closed: done,
      ready,
    });
    const summary = Object.fromEntries(counts.map(([name, count]) => [`${name}_issues`, count]));
    return call.print(
      { summary },
      counts.map(([name, count]) => `${name.replace('_', ' ')}: ${count}`),
    );
  },
};
