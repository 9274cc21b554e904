// The commands that read and write lines, for scripts.
import { messageOf } from '../shared/support/errors.ts';
import { lineError } from '../shared/support/line-error.ts';
import { chunks } from '../shared/support/lists.ts';
import { readLines } from '../shared/support/read-text.ts';
import type { Flags } from './commands/define.ts';
import { delegate, say } from './commands/talk.ts';
import type { CommandContext } from './connect.ts';
import { formatComment, parseCommLine } from './formats/comm.ts';
import { formatWakes } from './formats/wake.ts';
import { fail, printLines, printResult } from './output/print.ts';
import { readWakes } from './wakes.ts';

/** How many beads are simulated under one hold of the ledger's lock, so that other writers are not kept waiting. */
const SIM_BATCH = 256;

export async function watch(
  { client }: CommandContext,
  { compound = false }: Flags & { compound?: boolean },
): Promise<void> {
  const work = (await client.list({ state: 'ready' })).filter(({ family }) => family === 'none');
  await printLines(
    formatWakes(
      work.map(({ bead }) => bead),
      { compound },
    ),
  );
}

export async function sim({ client }: CommandContext, { label }: Flags & { label?: string }): Promise<void> {
  for await (const wake of readWakes(label)) {
    for (const ids of chunks(wake.ids, SIM_BATCH))
      for (const id of await client.simulate({ ids })) fail(`There is no bead '${id}'.`);
  }
}

export async function comm(context: CommandContext, flags: Flags): Promise<void> {
  for await (const { number, text } of readLines(process.stdin, 'standard input')) {
    try {
      const line = parseCommLine(text);
      if (line?.verb === 'DELEGATE') await delegate(context, flags, line.id, line.label, line.title);
      else if (line)
        await say(line.verb === 'ASK' ? 'QUESTION' : 'ANSWER')(context, flags, line.id, line.text);
    } catch (error) {
      fail(lineError('standard input', number, messageOf(error)).message);
    }
  }
}

export async function checkComments({ client }: CommandContext, flags: Flags): Promise<void> {
  const comments = await client.commentsOnClaims({});
  await printResult(flags, comments, () => printLines(comments.map(formatComment)));
}
