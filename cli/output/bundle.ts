// Evidence as a plain folder, which can be checked without Rouse.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { restoreFile } from '../../services/worker/workspace/files.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { codeOf } from '../../shared/support/errors.ts';
import { unique } from '../../shared/support/lists.ts';

const SUMS = 'SHA256SUMS';

/** `sha256sum` marks a line whose name it has to escape with a leading backslash. */
function sumLine(digest: string, path: string): string {
  const escaped = path.replaceAll('\\', '\\\\').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  return `${escaped === path ? '' : '\\'}${digest}  ${escaped}\n`;
}

/** The sums are the digests that were sealed, not those of what is written now. */
export async function writeBundle(
  client: Client,
  records: Awaited<ReturnType<Client['evidenceOf']>>,
  dir: string,
): Promise<{ written: number; absent: string[] }> {
  // As private as the state directory, since an agent's files can hold anything.
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const sums = new Set<string>();
  const absent: string[] = [];
  for (const { kind, seq, sha256, run, artifacts } of records) {
    const folder = kind === 'salvage' ? `${run.id}/${kind}-${seq}` : run.id;
    const name = kind === 'landing' ? 'landing.json' : 'record.json';
    for (const file of [{ name, sha256, executable: false }, ...artifacts]) {
      const path = `${folder}/${file.name}`;
      // A landing lists the run's files again.
      if (sums.has(sumLine(file.sha256, path))) continue;
      try {
        const bytes = Buffer.from(await client.evidenceBytes({ sha256: file.sha256 }), 'base64');
        await restoreFile(dir, path, bytes, file.executable ?? false);
        sums.add(sumLine(file.sha256, path));
      } catch (error) {
        if (codeOf(error) !== 'not_found') throw error;
        absent.push(path);
      }
    }
  }
  // The folder may hold other beads' evidence already.
  const earlier = await readFile(join(dir, SUMS), 'utf8').catch(() => '');
  await restoreFile(dir, SUMS, Buffer.from(unique([...earlier.split(/(?<=\n)/), ...sums]).join('')), false);
  return { written: sums.size, absent };
}
