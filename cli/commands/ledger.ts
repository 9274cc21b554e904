// Adding beads, and looking at them.
import { Option, type Command } from 'commander';
import { BEAD_STATES } from '../../shared/domain/bead.ts';
import type { NewBead } from '../../shared/domain/schemas/beads.ts';
import type { Filter, Standing } from '../../shared/store/view/view.ts';
import { chunks } from '../../shared/support/lists.ts';
import { headline } from '../../shared/support/text.ts';
import type { CommandContext } from '../connect.ts';
import { jsonOf, printBeads, printPages } from '../output/beads.ts';
import { withPresentDistance } from '../output/landing.ts';
import { printJson, printJsonPages, printMessage, printResult } from '../output/print.ts';
import { printStatus } from '../output/status.ts';
import { printTable } from '../output/table.ts';
import { warnOfUnrouted } from '../unrouted.ts';
import { clientAction, define, priority, several, wholeNumber, word, type Flags } from './define.ts';

const BEADS_PER_PAGE = 500;

type AddFlags = Flags & Omit<NewBead, 'title' | 'labels' | 'links'> & { label?: string[] };
type ListFlags = Flags & Filter & { parked?: boolean };

async function add(context: CommandContext, flags: AddFlags, title: string): Promise<void> {
  const { description, label: labels, type, assignee, dependsOn, parent } = flags;
  const fields = { description, labels, priority: flags.priority, type, assignee, dependsOn, parent };
  const bead = await context.client.add({ title, ...fields });
  await printResult(flags, bead, bead.id);
  // Only for a person, since reading the map would slow a script down.
  if (process.stderr.isTTY && !assignee) await warnOfUnrouted(context, [bead], () => 'it');
}

async function list({ client }: CommandContext, flags: ListFlags): Promise<void> {
  const { state, status, label, assignee, search, parent, limit } = flags;
  const filter = { state, status, label, assignee, search, parent };
  // One more than is shown tells whether any are left out.
  const found = await client.listIds({ ...filter, limit: limit ? limit + 1 : undefined });
  const shown = limit ? found.slice(0, limit) : found;
  async function* pages(): AsyncGenerator<Standing[]> {
    for (const ids of chunks(shown, BEADS_PER_PAGE)) yield await client.listPage({ ids });
  }
  await (flags.json ? printJsonPages(pages(), jsonOf) : printBeads(pages()));
  if (shown.length < found.length)
    printMessage(`These are the first ${shown.length}. '--limit 0' lists all.`);
}

async function listParked({ client }: CommandContext, flags: Flags): Promise<void> {
  const parked = await client.parked({});
  await printResult(flags, parked, () =>
    printTable(
      ['ID', 'ATTEMPTS', 'TITLE', 'REASON'],
      parked.map(({ beadId, attempts, title, reason }) => [beadId, attempts, title, headline(reason)]),
    ),
  );
}

async function show({ client }: CommandContext, flags: Flags, ids: string[]): Promise<void> {
  const standings = await client.show({ ids });
  const spends = await client.spendOn({ ids: standings.map(({ bead }) => bead.id) });
  const json = standings.map((standing, index) => ({
    ...jsonOf(standing),
    spend: spends[index]?.runs ? spends[index] : undefined,
  }));
  await printResult(flags, json, () => printPages(standings, spends));
}

async function status({ client }: CommandContext, { json, mine }: Flags & { mine?: boolean }): Promise<void> {
  const overview = json
    ? { status: await client.status({ mine }), groups: [] }
    : await client.overview({ mine });
  overview.status.landing = await Promise.all(overview.status.landing.map(withPresentDistance));
  if (json) printJson(overview.status);
  else await printStatus(overview);
}

function withFilters(command: Command): Command {
  return command
    .option('-l, --label <label>', 'only beads with this label', word)
    .option('-a, --assignee <actor>', 'only beads assigned to this actor', word)
    .option('-n, --limit <count>', 'at most this many; 0, the default, is all', wholeNumber);
}

export function addLedgerCommands(program: Command): void {
  define(
    program,
    'add <title>',
    'add a bead and print its id',
    'id=$(rouse add "Write the schema" -l dev -p 1)',
    'rouse add "Test the schema" -l qa --depends-on "$id"',
  )
    .option('-l, --label <label>', 'a label; repeat it, or use commas', several)
    .option('-p, --priority <0-4>', '0 is the highest (default: 2)', priority)
    .option('-d, --description <text>', 'what is to be done')
    .option('--depends-on <id>', 'a bead that must close first; repeat it, or use commas', several)
    .option('--parent <id>', 'the bead that this is a part of', word)
    .option('-t, --type <type>', "one of bd's types (default: task)", word)
    .option('-a, --assignee <actor>', 'who alone may claim it', word)
    .action(clientAction(add, 'ledger'));

  withFilters(define(program, 'list', 'list beads, the newest first', 'rouse list --state claimed'))
    .addOption(new Option('--state <state>', 'only beads that stand so').choices(BEAD_STATES))
    .option('-s, --status <status>', "only beads with this status of bd's, such as open", word)
    .option('--parent <id>', "only this bead's children", word)
    .option('--search <text>', 'only beads whose id or title holds this')
    .addOption(
      new Option('--parked', 'the beads that the fleet has given up on, and why').conflicts(
        'label assignee limit state status parent search'.split(' '),
      ),
    )
    .action(clientAction((context, flags: ListFlags) => (flags.parked ? listParked : list)(context, flags)));

  define(program, 'show <id...>', 'print beads in full, with their comments').action(clientAction(show));

  withFilters(
    define(program, 'ready', 'list what is open and unblocked, in order of work', 'rouse ready -l dev'),
  ).action(clientAction((context, flags: ListFlags) => list(context, { ...flags, state: 'ready' })));

  define(program, 'status', 'count the beads, and show who holds what')
    .option('--mine', "only the actor's own beads")
    .action(clientAction(status));
}
