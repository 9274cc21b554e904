import { realpathSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import type { Command } from 'commander';
import { fateOf, notesOf, planRows } from '../../services/api/shown-plan.ts';
import type { Snapshot } from '../../shared/domain/bead.ts';
import type { LooseEdge } from '../../shared/domain/schemas/beads.ts';
import { plural, shellWord } from '../../shared/support/text.ts';
import type { CommandContext } from '../connect.ts';
import { printResult, printMessage } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { warnOfUnrouted } from '../unrouted.ts';
import { clientAction, define, withExamples, type Flags } from './define.ts';

const MANY = 500;
const EDGES_SHOWN = 20;
const LINES_SHOWN = 10;

const sourceOf = (file: string): string => (file === '-' ? 'standard input' : file);

async function readExport(file: string): Promise<Snapshot> {
  const [{ readText }, { parseImport }] = await Promise.all([
    import('../../shared/support/read-text.ts'),
    import('../../services/ledger/jsonl/import-file.ts'),
  ]);
  const snapshot = parseImport(await readText(file), sourceOf(file));
  const uncarried = snapshot.beads.filter((bead) => bead.comment_count && !bead.comments).length;
  if (uncarried > 0)
    printMessage(
      `This export counts comments on ${plural(uncarried, 'bead')}, but bd left them out. 'rouse export' on that ledger includes them.`,
    );
  const unlinked = snapshot.beads.filter((bead) => bead.dependency_count && !bead.dependencies).length;
  if (unlinked > 0)
    printMessage(
      `This file counts dependencies on ${plural(unlinked, 'bead')}, but does not name them, so those beads wait for nothing. An export names them.`,
    );
  if (process.stderr.isTTY && snapshot.beads.length > MANY)
    printMessage(`Read ${snapshot.beads.length} beads. Writing them…`);
  return snapshot;
}

function reportLoose(edges: LooseEdge[]): void {
  for (const { id, type, target, cause } of edges.slice(0, EDGES_SHOWN))
    printMessage(
      cause === 'missing'
        ? `${id} depends on ${target} (${type}), which is not in the ledger, so that holds nothing back.`
        : `bd did not keep the dependency of ${id} on ${target} (${type}).`,
    );
  if (edges.length > EDGES_SHOWN) printMessage(`--json lists these and ${edges.length - EDGES_SHOWN} more.`);
}

async function importFile(
  { client }: CommandContext,
  flags: Flags & { replace?: boolean },
  file: string,
): Promise<void> {
  const result = await client.importAll({ ...(await readExport(file)), replace: flags.replace });
  reportLoose(result.loose);
  if (result.kept > 0)
    printMessage(`Kept ${plural(result.kept, 'bead')} with newer changes here. --replace overwrites them.`);
  await printResult(flags, result, `Imported ${plural(result.beads, 'bead')}.`);
}

async function merge({ client }: CommandContext, flags: Flags, file: string): Promise<void> {
  const result = await client.merge(await readExport(file));
  reportLoose(result.loose);
  await printResult(
    flags,
    result,
    `Added ${plural(result.added.length, 'bead')} and changed ${result.changed.length}.`,
  );
}

function linesOf(items: { line: number; labels: string[] }[]): string {
  const shown = items
    .slice(0, LINES_SHOWN)
    .map(({ line, labels }) => `line ${line} (${labels.join(', ') || 'no labels'})`);
  return shown.join(', ') + (items.length > LINES_SHOWN ? ` and ${items.length - LINES_SHOWN} more` : '');
}

async function plan(
  context: CommandContext,
  flags: Flags & { dryRun?: boolean },
  file: string,
): Promise<void> {
  const { client, paths } = context;
  const [{ readText }, { parsePlan }] = await Promise.all([
    import('../../shared/support/read-text.ts'),
    import('../formats/plan.ts'),
  ]);
  const text = await readText(file);
  const name = file === '-' ? sourceOf(file) : relative(dirname(paths.stateDir), realpathSync(file));
  const items = parsePlan(text, sourceOf(file), file === '-' ? undefined : name);
  const planned = await client.plan({ name, items, dryRun: flags.dryRun });
  const beads = planRows(planned, flags.dryRun);
  await printResult(flags, beads, () =>
    printTable(
      ['ID', 'PLAN', 'LABELS', 'TITLE'],
      beads.map(({ id, plan: fate, labels, title, dependsOn }) => [
        id,
        fate,
        labels.join(),
        dependsOn.length > 0 ? `${title} (after ${dependsOn.join(', ')})` : title,
      ]),
    ),
  );
  for (const note of notesOf(planned)) printMessage(note);
  const added = planned.filter(({ existing }) => !existing).length;
  printMessage(
    `${flags.dryRun ? 'Would add' : 'Added'} ${plural(added, 'bead')}; ${planned.length - added} already there.`,
  );
  const ticked = planned.filter((each) => each.ticked).length;
  if (ticked > 0)
    printMessage(
      `${flags.dryRun ? 'Would close' : 'Closed'} ${plural(ticked, 'bead')} that you have ticked.`,
    );
  for (const { id, item, differs } of planned.filter((each) => each.differs.length > 0))
    printMessage(
      `Line ${item.line} gives ${differs.join(' and ')}, but ${id} stays as it is. See: rouse show ${shellWord(id)}`,
    );
  const fresh = planned.filter((each) => fateOf(each) === 'new').map(({ item }) => item);
  await warnOfUnrouted(context, fresh, linesOf);
}

async function exportAll(this: Command): Promise<void> {
  await (await import('../export.ts')).exportLedger(this.optsWithGlobals<Flags>());
}

export function addTransferCommands(program: Command): void {
  define(
    program,
    'plan <file>',
    "turn a Markdown plan's checklist items into beads",
    'rouse plan ROADMAP.md --dry-run',
  )
    .option('--dry-run', 'show the graph, and change nothing')
    .action(clientAction(plan, 'ledger'));
  define(program, 'merge <file>', "unite another copy's export with this ledger").action(
    clientAction(merge, 'ledger'),
  );
  define(program, 'import <file>', "read Beads' JSONL from a file, or from - for stdin")
    .option('--replace', 'also overwrite beads that have changed here since the export')
    .action(clientAction(importFile, 'ledger'));
  withExamples(program.command('export'), 'rouse export > beads.jsonl')
    .description("print the whole ledger as Beads' JSONL")
    .action(exportAll);
}
