import { Option, type Command } from 'commander';
import type { CommandContext } from '../connect.ts';
import { printResult } from '../output/print.ts';
import { clientAction, define, wholeNumber, word, type Flags } from './define.ts';

type ReportFlags = Flags & { since?: string; limit?: number; markdown?: boolean };

async function report({ client }: CommandContext, flags: ReportFlags): Promise<void> {
  const [{ readReport }, { printMarkdown, printText }] = await Promise.all([
    import('../report.ts'),
    import('../output/report.ts'),
  ]);
  const found = await readReport(client, { since: flags.since, limit: flags.limit || undefined });
  await printResult(flags, found, () => (flags.markdown ? printMarkdown : printText)(found));
}

export function addReportCommand(program: Command): void {
  define(
    program,
    'report',
    'say what was done, what it cost, what is not merged, and what needs you',
    'rouse report --since 12h',
    'rouse report --since 2027-01-05T18:00 --markdown > night.md',
  )
    .option('--since <time>', 'such as 90m, 12h, 7d, a date, or a date and time (default: 24h)', word)
    .option('-n, --limit <count>', 'list at most this many beads; 0, the default, is all', wholeNumber)
    .addOption(new Option('--markdown', 'print Markdown').conflicts('json'))
    .action(clientAction(report));
}
