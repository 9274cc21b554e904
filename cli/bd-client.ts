import type { Client } from '../shared/protocol/client.ts';

/** Sends a bd command line to the ledger service, with the files that it asks for, and prints the answer as it is. */
export async function sendBd(client: Client, args: string[]): Promise<void> {
  let answer = await client.bd({ args });
  while ('needs' in answer) {
    const { readText } = await import('../shared/support/read-text.ts');
    const read = async (path: string): Promise<[string, string]> => [path, await readText(path)];
    answer = await client.bd({ args, files: await Promise.all([...new Set(answer.needs)].map(read)) });
  }
  process.stdout.write(answer.stdout);
  process.stderr.write(answer.stderr);
  process.exitCode = answer.status;
}
