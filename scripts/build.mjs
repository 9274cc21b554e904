// Builds the commands into dist/. Each loads only the chunks that it uses, so that short ones start quickly.
import { chmodSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { buildDashboard } from './build-dashboard.mjs';

const root = join(import.meta.dirname, '..');
const COMMANDS = ['rouse', 'agent-bd', 'hwlab-agent-mgr', 'hwlab-agent-worker'];

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: COMMANDS.map((name) => `cli/${name}.ts`),
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
  write: false,
});

// Chunks first, and each file whole, so that a fleet which is running from dist/ never loads half a build.
for (const { path, contents } of outputFiles.toSorted(
  (a, b) => b.path.includes('chunks') - a.path.includes('chunks'),
)) {
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, contents);
  if (!path.includes('chunks')) chmodSync(draft, 0o755);
  renameSync(draft, path);
}

await buildDashboard(root);
