// Runs and their evidence.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { OUTCOMES, type Run } from '../../shared/domain/run.ts';
import type { RunFilter } from '../../shared/domain/schemas/runs.ts';
import { spendOf, spendText } from '../../shared/domain/spend.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { headline, plural } from '../../shared/support/text.ts';
import { DAY, span } from '../../shared/support/time.ts';
import type { CommandContext } from '../connect.ts';
import { ago } from '../output/beads.ts';
import { describeKept, megabytes } from '../output/kept-workspaces.ts';
import { print, printResult, printMessage } from '../output/print.ts';
import { printTable } from '../output/table.ts';
import { loadLongCommand, clientAction, define, wholeNumber, word, type Flags } from './define.ts';
import { addLogsCommand } from './logs.ts';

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

async function runs({ client }: CommandContext, flags: Flags & RunFilter, beadId?: string): Promise<void> {
  const { role, outcome, live, limit } = flags;
  const found = await client.listRuns({ beadId, role, outcome, live, limit: limit || undefined });
  const heading = ['RUN', 'BEAD', 'ROLE', 'OUTCOME', 'BEGAN', 'TOOK', 'USED', 'REASON'];
  await printResult(flags, found, () => printTable(heading, found.map(rowOf)));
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
      `Wrote ${plural(written, 'file')}. To check them: cd ${flags.out} && sha256sum -c SHA256SUMS`,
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

async function prune(
  { client }: CommandContext,
  flags: Flags & { olderThan: number; work?: boolean; dryRun?: boolean },
): Promise<void> {
  const { olderThan, work, dryRun } = flags;
  const pruned = await client.prune({ before: Date.now() - olderThan * DAY, work, dryRun });
  const { workspaces = [] } = pruned;
  // Those on other hosts are removed by their workers.
  if (!dryRun && workspaces.length > 0)
    await (await loadLongCommand('keptWorkspaces')).removeKept(workspaces);
  const kept = workspaces.length > 0 ? ` and ${describeKept(workspaces)}` : '';
  const amount = `${plural(pruned.files, 'file')} (${megabytes(pruned.bytes)})${kept}`;
  await printResult(flags, pruned, `${dryRun ? 'Would remove' : 'Removed'} ${amount}. Every record stays.`);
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
    .option('--dry-run', 'only say how much would go')
    .action(clientAction(prune));
}
