// Bundles each command into one CommonJS file. Loading many ES modules would take most of a short
// command's time; here, a part and the packages that it needs load only when it is first used.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.mjs';

const root = join(import.meta.dirname, '..');
const { bin, dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** What a user starts. */
const COMMANDS = Object.keys(bin);
/** What only Rouse itself starts or loads. */
const PARTS = ['long', 'agent-bd'];
/** Every command needs these, and each is many small files. */
const INLINED = ['commander', 'fs-native-extensions'];
/** Each of these becomes one file. Finding and reading their 500 would take a third of a fleet's start. */
const PACKED = [
  '@bull-board/api/bullMQAdapter',
  'bullmq',
  'ioredis',
  'pino',
  'pino-pretty',
  'prom-client',
  'redis-semaphore',
];
const LICENCES = 'licences.md';
const packedName = (name) => `${name.split('/').at(-1)}.package`;

/** An esbuild plugin that fails the build unless its `setup` has had `applied` called by the end. */
export function patch(name, setup) {
  return {
    name,
    setup(plugin) {
      let applied = false;
      setup(plugin, () => (applied = true));
      plugin.onEnd(() => ({ errors: applied ? [] : [{ text: `The patch '${name}' did not apply.` }] }));
    },
  };
}

/** Replaces the first `text` in the files whose path matches `filter`. */
function replaceIn(name, filter, text, replacement) {
  return patch(name, ({ onLoad }, applied) =>
    onLoad({ filter }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      if (!source.includes(text)) return undefined;
      applied();
      return { contents: source.replace(text, () => replacement) };
    }),
  );
}

const installed = (name) => `require('node:module').createRequire(__filename).resolve('${name}')`;

const PATCHES = [
  // An inlined package must still look for its native addon from where it is installed.
  replaceIn(
    'fs-native-extensions addon',
    /fs-native-extensions\/binding\.js$/,
    '__filename',
    installed('fs-native-extensions'),
  ),

  // The long-running commands stay in a file of their own, which the short ones need not parse.
  patch('long.ts', ({ onResolve }, applied) =>
    onResolve({ filter: /\/long\.ts$/ }, ({ kind, resolveDir, path }) => {
      if (kind === 'entry-point' || resolve(resolveDir, path) !== join(root, 'cli/long.ts')) return undefined;
      applied();
      return { path: './long.cjs', external: true };
    }),
  ),

  patch('packed packages', ({ onResolve }, applied) =>
    onResolve({ filter: new RegExp(`^(?:${PACKED.join('|')})$`) }, ({ kind, path }) => {
      if (kind === 'entry-point') return { path: createRequire(import.meta.url).resolve(path) };
      applied();
      return { path: `./${packedName(path)}.cjs`, external: true };
    }),
  ),

  // esbuild takes an external package for CommonJS, and would miss the default export of these.
  patch('ES modules', ({ onResolve, onLoad }, applied) => {
    onResolve({ filter: /^(?:string-width|p-queue)$/, namespace: 'file' }, ({ path }) => ({
      path,
      namespace: 'esm',
    }));
    onLoad({ filter: /./, namespace: 'esm' }, ({ path }) => {
      applied();
      return { contents: `export default require('${path}').default` };
    });
  }),
];

const outputFile = (path, text) => ({ path: join(root, path), text, contents: Buffer.from(text) });

/**
 * A file of its own checks Node's version and turns on the compile cache. Both must come before the bundle is loaded:
 * an old Node would fail to parse it, and Node caches only what it compiles later.
 */
function launcherOf(name) {
  const steps = ['require-node.cjs', 'compile-cache.cjs'].map((file) =>
    readFileSync(join(root, 'scripts', file), 'utf8'),
  );
  return outputFile(bin[name], `#!/usr/bin/env node\n${steps.join('')}require('./${name}.main.cjs');\n`);
}

/** Returns the files for dist/, unwritten. `plugins` run before the build's own patches. */
export async function bundle(plugins = []) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [
      ...COMMANDS.map((name) => ({ in: `cli/${name}.ts`, out: `${name}.main` })),
      ...PARTS.map((name) => ({ in: `cli/${name}.ts`, out: name })),
      ...PACKED.map((name) => ({ in: name, out: packedName(name) })),
    ],
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
    plugins: [...plugins, ...PATCHES],
    format: 'cjs',
    platform: 'node',
    target: 'node26',
    define: { 'import.meta.url': '__filename' },
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    banner: {
      js: `// Includes code of Rouse's dependencies. Their licences are in ${LICENCES}.`,
    },
    metafile: true,
    write: false,
  });
  const licences = outputFile(`dist/${LICENCES}`, licencesOf(root, Object.keys(metafile.inputs)));
  return [...outputFiles, ...COMMANDS.map(launcherOf), licences];
}
