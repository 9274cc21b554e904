import type { Command } from 'commander';
import { eventText } from '../../services/ledger/scheduling/transcript-text.ts';
import type { LogPage, TranscriptEvent } from '../../shared/domain/schemas/transcript.ts';
import { spendOf, spendText } from '../../shared/domain/spend.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { escapeControls } from '../../shared/support/text.ts';
import { sleep } from '../../shared/support/time.ts';
import type { CommandContext } from '../connect.ts';
import { printJson, printMessage } from '../output/print.ts';
import { clientAction, define, type Flags } from './define.ts';

const FOLLOW_MS = 200;

type LogFlags = Flags & { follow?: boolean; raw?: boolean; full?: boolean };
type Page = LogPage & { text: string; events?: TranscriptEvent[] };

async function readPage(client: Client, { raw, full }: LogFlags, runId: string, from: number): Promise<Page> {
  if (raw) return client.output({ runId, from });
  const page = await client.transcript({ runId, from });
  return { ...page, text: page.events.map((event) => eventText(event, full)).join('') };
}

async function* pagesOf(client: Client, flags: LogFlags, runId: string): AsyncGenerator<Page> {
  for (let from = 0; process.stdout.writable;) {
    const page = await readPage(client, flags, runId, from);
    const last = page.done || (!page.more && !flags.follow);
    if (page.next > from || last) yield page;
    if (last) return;
    from = page.next;
    if (!page.more) await sleep(FOLLOW_MS);
  }
}

/** One object for all there is, or with `--follow` one for each page. */
async function printAsJson(pages: AsyncIterable<Page>, runId: string, { follow }: LogFlags): Promise<void> {
  const all: Page[] = [];
  for await (const page of pages) {
    if (follow) printJson({ runId, ...page });
    else all.push(page);
  }
  const last = all.at(-1);
  const events = last?.events && all.flatMap((page) => page.events ?? []);
  if (last) printJson({ runId, ...last, start: 0, text: all.map(({ text }) => text).join(''), events });
}

async function printAsText(pages: AsyncIterable<Page>): Promise<void> {
  let used: string | undefined;
  for await (const { text, events = [] } of pages) {
    for (const event of events) if (event.type === 'usage') used = spendText(spendOf({ usage: event.usage }));
    // A terminal would act on an agent's escapes. A file or a pipe gets the text as it was.
    await new Promise((written) =>
      process.stdout.write(process.stdout.isTTY ? escapeControls(text) : text, written),
    );
  }
  if (used) process.stdout.write(`Used ${used}\n`);
}

async function logs({ client }: CommandContext, flags: LogFlags, id: string): Promise<void> {
  let [run] = await client.runsOf({ id });
  if (!run)
    printMessage(`${(await client.why({ id })).summary} It has had no run${flags.follow ? ' yet' : ''}.`);
  for (; !run && flags.follow; [run] = await client.runsOf({ id })) await sleep(FOLLOW_MS);
  if (!run) return void (process.exitCode = 1);
  const pages = pagesOf(client, flags, run.id);
  await (flags.json ? printAsJson(pages, run.id, flags) : printAsText(pages));
}

export function addLogsCommand(program: Command): void {
  define(
    program,
    'logs <id>',
    "print a run's transcript, or that of a bead's last run",
    'rouse logs -f "$id"',
  )
    .option('-f, --follow', 'go on until the run ends')
    .option('--full', "do not shorten tools' inputs and results")
    .option('--raw', "print the program's own output instead")
    .action(clientAction(logs));
}
