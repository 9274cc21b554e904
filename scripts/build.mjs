// Builds each command into one CommonJS file in dist/. Loading many ES modules would take most of a
// short command's time; here, a part and the packages that it needs load only when it is first used.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { buildDashboard } from './build-dashboard.mjs';

const root = join(import.meta.dirname, '..');
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const ENTRIES = ['rouse', 'long', 'agent-bd', 'hwlab-agent-mgr', 'hwlab-agent-worker'];
/** Every command needs these, and each is many small files. */
const INLINED = ['commander', 'fs-native-extensions', 'libsql'];

const installed = (name) => `require('node:module').createRequire(__filename).resolve('${name}')`;
/** An inlined package must still look for its native addon from where it is installed. */
const ADDONS = [
  [/fs-native-extensions\/binding\.js$/, '__filename', installed('fs-native-extensions')],
  [
    /libsql\/index\.js$/,
    'require(`@libsql',
    `require('node:module').createRequire(${installed('libsql')})(\`@libsql`,
  ],
  // Only to tell glibc from musl, which libsql does again without writing a whole diagnostic report.
  [/@neon-rs\/load\/dist\/index\.js$/, 'process.report?.getReport()', 'undefined'],
];

function link({ onResolve, onLoad }) {
  onResolve({ filter: /^\.\.\/long\.ts$/ }, () => ({ path: './long.cjs', external: true }));
  for (const [filter, lookup, redirected] of ADDONS)
    onLoad({ filter }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(lookup, () => redirected),
    }));
  // esbuild takes an external package for CommonJS, and would miss this one's default export.
  onResolve({ filter: /^string-width$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'esm' }));
  onLoad({ filter: /./, namespace: 'esm' }, ({ path }) => ({
    contents: `export default require('${path}').default`,
  }));
}

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ENTRIES.map((name) => `cli/${name}.ts`),
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
  plugins: [{ name: 'link', setup: link }],
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  define: { 'import.meta.url': '__filename' },
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  banner: {
    js: `// Includes code of ${INLINED.join(', ')} and their dependencies. Their licences are in node_modules.`,
  },
  write: false,
});

// Each file whole, so that an agent of a fleet which is running from dist/ never loads half a build.
mkdirSync(join(root, 'dist'), { recursive: true });
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}

await buildDashboard(root);
