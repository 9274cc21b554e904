// Builds the commands and the dashboard into dist/.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildDashboard } from './build-dashboard.mjs';
import { bundle } from './bundle.mjs';

const root = join(import.meta.dirname, '..');
const outputFiles = await bundle();

// Each file whole, so that an agent of a fleet which is running from dist/ never loads half a build.
mkdirSync(join(root, 'dist'), { recursive: true });
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}

await buildDashboard(root);
