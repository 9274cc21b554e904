import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What the dashboard may be made of beyond its own folder. Its other imports from outside are only types. */
const SHARED = ['shared/domain', 'shared/support'];

/** Builds the dashboard into dist/dashboard, unless that was built from the same files. */
export async function buildDashboard(root) {
  const source = join(root, 'services/api/dashboard');
  const files = [source, ...SHARED.map((name) => join(root, name))]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const hash = createHash('sha256');
  for (const file of [...files.sort(), join(root, 'package-lock.json')])
    hash.update(file).update(readFileSync(file));
  const digest = hash.digest('hex');

  const stamp = join(root, 'dist/dashboard/inputs.sha256');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  const { build } = await import('vite');
  await build({ root: source });
  writeFileSync(stamp, digest);
}
