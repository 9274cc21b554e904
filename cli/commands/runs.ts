// Runs and their evidence.
import { resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { findStateDir } from '../../shared/config/paths.ts';
import { OUTCOMES, type Run } from '../../shared/domain/run.ts';
import type { RunFilter } from '../../shared/domain/schemas/runs.ts';
import { spendOf, spendText } from '../../shared/domain/spend.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { headline, plural, shellWord } from '../../shared/support/text.ts';
import { DAY, span } from '../../shared/support/time.ts';
import type { CommandContext } from '../connect.ts';
import { ago } from '../output/beads.ts';
import { describeKept, megabytes } from '../output/kept-workspaces.ts';
import { print, printJsonPages, printResult, printMessage } from '../output/print.ts';
import { printTable, printTablePages } from '../output/table.ts';
import { loadLongCommand, clientAction, define, wholeNumber, word, type Flags } from './define.ts';
import { addLogsCommand } from './logs.ts';

const RUNS_PER_PAGE = 100;

function digest(text: string): string {
  if (!/^[\da-f]{64}$/i.test(text))
    throw new InvalidArgumentError('Expected all 64 characters of a SHA-256.');
  return text.toLowerCase();
}

function rowOf(run: Run): (string | undefined)[] {
  const took = span(Date.parse(run.finishedAt ?? new Date().toISOString()) - Date.parse(run.createdAt));
  const said = headline(run.failure?.message ?? run.closeReason ?? '');
  return [
    run.id,
    run.beadId,
    run.role,
    run.outcome ?? run.state,
    ago(run.createdAt),
    took,
    spendText(spendOf(run)),
    said,
  ];
}

async function* pagesOfRuns(client: Client, { limit, ...filter }: RunFilter): AsyncGenerator<Run[]> {
  let before: number | undefined;
  for (let left = limit || Infinity; left > 0; left -= RUNS_PER_PAGE) {
    const page = await client.pageOfRuns({ ...filter, before, limit: Math.min(left, RUNS_PER_PAGE) });
    yield page.map(({ run }) => run);
    if (page.length < RUNS_PER_PAGE) return;
    before = page.at(-1)?.ordinal;
  }
}

async function runs({ client }: CommandContext, flags: Flags & RunFilter, beadId?: string): Promise<void> {
  const { role, outcome, live, limit } = flags;
  const pages = pagesOfRuns(client, { beadId, role, outcome, live, limit });
  const heading = ['RUN', 'BEAD', 'ROLE', 'OUTCOME', 'BEGAN', 'TOOK', 'USED', 'REASON'];
  await (flags.json ? printJsonPages(pages) : printTablePages(heading, pages, rowOf));
}

async function evidence(
  { client }: CommandContext,
  flags: Flags & { out?: string },
  id: string,
): Promise<void> {
  const records = await client.evidenceOf({ id });
  if (records.length === 0)
    throw new RouseError(
      'not_found',
      `There is no evidence for '${id}': it is no run that has ended, nor a bead with one.`,
    );
  if (flags.out !== undefined) {
    const { writeBundle } = await import('../output/bundle.ts');
    const { written, absent } = await writeBundle(client, records, flags.out);
    for (const name of absent) printMessage(`${name} has been pruned or removed. 'rouse verify' says which.`);
    return printResult(
      flags,
      records,
      `Wrote ${plural(written, 'file')}. To check them: cd ${shellWord(flags.out)} && sha256sum -c SHA256SUMS`,
    );
  }
  const rows = records.flatMap(({ run, seq, sha256, artifacts }) => [
    [run.id, sha256, undefined, `record ${seq}: ${run.outcome ?? ''}`],
    ...artifacts.map((file) => [run.id, file.sha256, file.sizeBytes, file.name]),
  ]);
  await printResult(flags, records, () => printTable(['RUN', 'SHA-256', 'BYTES', 'NAME'], rows));
}

async function verify({ client }: CommandContext, flags: Flags & { anchor?: string }): Promise<void> {
  const result = await client.verify({ anchor: flags.anchor });
  const { ok, records, files, pruned, head, faults } = result;
  if (!ok) process.exitCode = 1;
  await printResult(flags, result, () => {
    for (const { runId, message } of faults) print(runId ? `${runId}: ${message}` : message);
    const checked = `${plural(records, 'record')} and ${plural(files, 'file')}${ok && pruned > 0 ? ` (${pruned} more were pruned)` : ''}`;
    print(ok ? `Intact: ${checked}.` : `NOT INTACT: ${plural(faults.length, 'fault')} among ${checked}.`);
    if (ok && head) print(`The last record is ${head.sha256}`);
  });
}

type PruneFlags = Flags & { olderThan: number; work?: boolean; caches?: boolean; dryRun?: boolean };

async function prune(context: CommandContext, flags: PruneFlags): Promise<void> {
  const { client } = context;
  const { olderThan, work, dryRun } = flags;
  const cacheBytes = flags.caches
    ? await (await loadLongCommand('pruneCaches')).pruneCaches(context, dryRun)
    : undefined;
  const pruned = await client.prune({ before: Date.now() - olderThan * DAY, work, dryRun });
  const { workspaces = [] } = pruned;
  // Those on other hosts are removed by their workers.
  if (!dryRun && workspaces.length > 0)
    await (await loadLongCommand('keptWorkspaces')).removeKept(workspaces);
  const kept = workspaces.length > 0 ? ` and ${describeKept(workspaces)}` : '';
  const caches = cacheBytes === undefined ? '' : ` and ${megabytes(cacheBytes)} of caches`;
  const amount = `${plural(pruned.files, 'file')} (${megabytes(pruned.bytes)})${kept}${caches}`;
  await printResult(
    flags,
    { ...pruned, cacheBytes },
    `${dryRun ? 'Would remove' : 'Removed'} ${amount}. Every record stays.`,
  );
}

async function backup(this: Command, dir: string): Promise<void> {
  const flags = this.optsWithGlobals<Flags>();
  const made = await (await import('../backup.ts')).backUp(findStateDir(flags), resolve(dir));
  const check = `rouse verify --state-dir ${shellWord(made.dir)}`;
  await printResult(
    flags,
    made,
    `Copied ${megabytes(made.bytes)} to ${made.dir}. To check the copy: ${check}`,
  );
}

export function addRunRecordCommands(program: Command): void {
  define(program, 'runs [bead]', 'list runs, the newest first', 'rouse runs --outcome failed -n 10')
    .option('--role <role>', "only this role's", word)
    .addOption(new Option('--outcome <outcome>', 'only those that ended so').choices(OUTCOMES))
    .option('--live', 'only those that have not ended')
    .option('-n, --limit <count>', 'at most this many; 0, the default, is all', wholeNumber)
    .action(clientAction(runs));
  addLogsCommand(program);
  define(
    program,
    'evidence <id>',
    'list the evidence of a run, or of all runs of a bead',
    'rouse evidence "$id" --out proof',
  )
    .option('--out <dir>', "write it into a folder that 'sha256sum -c' can check", word)
    .action(clientAction(evidence));
  define(program, 'verify', 'check all evidence, and name what was altered, removed or reordered')
    .option('--anchor <sha256>', 'a record that an earlier check printed, which must still be there', digest)
    .action(clientAction(verify));
  define(program, 'prune', "remove old runs' files, and keep their records", 'rouse prune --older-than 30')
    .requiredOption('--older-than <days>', 'only runs that ended longer ago than this', wholeNumber)
    .option(
      '--work',
      'also the files that agents left and the workspaces that were kept, which exist nowhere else',
    )
    .option('--caches', "also this host's package caches, Git LFS copies and warm workspaces, of any age")
    .option('--dry-run', 'only say how much would go')
    // On a full disk, even opening the database may need the room that is held back.
    .hook('preAction', async (command) => {
      const { releaseReserveIfFull } = await import('../../services/ledger/evidence/reserve.ts');
      const flags = command.optsWithGlobals<PruneFlags>();
      if (!flags.dryRun) releaseReserveIfFull(findStateDir(flags));
    })
    .action(clientAction(prune));
  define(
    program,
    'backup <dir>',
    'copy the state directory, even while it is in use',
    'rouse backup ~/rouse-"$(date +%F)"',
  ).action(backup);
}
