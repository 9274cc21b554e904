import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What the dashboard is made of beyond its own folder. Its other imports from outside are only types. */
const OUTSIDE = [
  'package-lock.json',
  'shared/domain/thread.ts',
  'shared/support/lists.ts',
  'shared/support/text.ts',
];

/** Builds the dashboard into dist/dashboard, unless that was built from the same files. */
export async function buildDashboard(root) {
  const source = join(root, 'services/api/dashboard');
  const inside = readdirSync(source, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const hash = createHash('sha256');
  for (const file of [...inside.sort(), ...OUTSIDE.map((name) => join(root, name))])
    hash.update(file).update(readFileSync(file));
  const digest = hash.digest('hex');

  const stamp = join(root, 'dist/dashboard/inputs.sha256');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  const { build } = await import('vite');
  await build({ root: source });
  writeFileSync(stamp, digest);
}
