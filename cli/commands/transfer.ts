import type { Command } from 'commander';
import type { Reach } from '../desk.ts';
import { printLines, report, safeJson } from '../output/print.ts';
import { atDesk, define, withExamples, type Flags } from './define.ts';

async function importFile({ desk }: Reach, flags: Flags, file: string): Promise<void> {
  const { readText } = await import('../../shared/formats/text.ts');
  const { parseJsonl } = await import('../../shared/formats/jsonl.ts');
  const result = await desk.importAll(
    parseJsonl(await readText(file), file === '-' ? 'standard input' : file),
  );
  await report(flags, result, `Imported ${result.beads} beads.`);
}

async function exportAll({ desk }: Reach): Promise<void> {
  const { formatJsonl } = await import('../../shared/formats/jsonl.ts');
  await printLines([...formatJsonl(await desk.exportAll({}))].map(safeJson));
}

export function addTransferCommands(program: Command): void {
  define(program, 'import <file>', "read Beads' JSONL from a file, or from - for stdin").action(
    atDesk(importFile, { create: true }),
  );
  withExamples(program.command('export'), 'rouse export > beads.jsonl')
    .description("print the whole ledger as Beads' JSONL")
    .action(atDesk(exportAll));
}
