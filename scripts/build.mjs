// Builds the commands and the dashboard into dist/.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');

// A global install gets here without the packages that build Rouse, from a fresh clone and from a git URL alike.
try {
  import.meta.resolve('esbuild');
} catch {
  console.error(`Rouse cannot be built without its development packages.
In a clone, first run: npm ci
From a git URL, run:   npm install --global "./$(npm pack --silent URL)"`);
  process.exit(1);
}

const [{ buildDashboard }, { bundle }] = await Promise.all([
  import('./build-dashboard.mjs'),
  import('./bundle.mjs'),
]);
const outputFiles = await bundle();

// Each file whole, so that an agent of a fleet which is running from dist/ never loads half a build.
mkdirSync(join(root, 'dist'), { recursive: true });
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.${process.pid}`, contents, { mode: path.endsWith('.cjs') ? 0o755 : 0o644 });
  renameSync(`${path}.${process.pid}`, path);
}

await buildDashboard(root);
