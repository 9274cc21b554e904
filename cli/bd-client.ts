import type { Client } from '../shared/protocol/client.ts';
import { write } from './output/pipe.ts';

const PIECE_LENGTH = 64 * 1024;

/** One write would make a copy of the whole. Pieces end with a line, so none splits a character. */
async function printInPieces(text: string): Promise<void> {
  for (let start = 0; start < text.length;) {
    const end = text.indexOf('\n', start + PIECE_LENGTH) + 1 || text.length;
    if (!(await write(text.slice(start, end)))) return;
    start = end;
  }
}

/** Sends a bd command line to the ledger service, with the files that it asks for, and prints the answer as it is. */
export async function sendBd(client: Client, args: string[]): Promise<void> {
  let answer = await client.bd({ args });
  while ('needs' in answer) {
    const { readText } = await import('../shared/support/read-text.ts');
    const read = async (path: string): Promise<[string, string]> => [path, await readText(path)];
    answer = await client.bd({ args, files: await Promise.all([...new Set(answer.needs)].map(read)) });
  }
  await printInPieces(answer.stdout);
  process.stderr.write(answer.stderr);
  process.exitCode = answer.status;
}
