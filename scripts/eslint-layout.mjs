// The layout of the source, as ESLint rules. docs/architecture.md gives the reasons.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import ts from 'typescript';

/** All that shared/ holds. Each entry imports only those before it. */
const LAYERS = ['support', 'domain', 'config', 'store', 'reports', 'protocol', 'redis', 'service-context.ts'];

const SOURCE = /\.tsx?$/;

function servicesIn(root) {
  return readdirSync(join(root, 'services'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name);
}

function zonesOf(root) {
  return [
    ...LAYERS.map((layer, index) => ({
      target: `shared/${layer}`,
      from: 'shared',
      except: LAYERS.slice(0, index + 1),
      message: `An entry of shared/ imports only those before it: ${LAYERS.join(', ')}.`,
    })),
    { target: 'shared', from: ['services', 'cli'], message: 'shared/ imports no service and no command.' },
    { target: 'services', from: 'cli', message: 'cli/ wires the services; they never import it.' },
    ...servicesIn(root).map((service) => ({
      target: `services/${service}`,
      from: 'services',
      except: [service],
      message: 'Services never import each other. Move what they have in common to shared/.',
    })),
  ];
}

/** Kept by the file's time of change, since an editor's ESLint outlives many edits. */
const parsed = new Map();

/** The project's own files that a file imports, for types too. */
function importsOf(file) {
  const changed = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changed === undefined || !SOURCE.test(file)) return [];
  if (parsed.get(file)?.changed !== changed) {
    const imports = ts
      .preProcessFile(readFileSync(file, 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => join(dirname(file), fileName));
    parsed.set(file, { changed, imports });
  }
  return parsed.get(file).imports;
}

/** Whether any file in `folder` imports `target`, directly or through shared/. */
function reaches(root, folder, target) {
  const seen = new Set(readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  for (const file of seen)
    for (const imported of importsOf(file))
      if (imported.startsWith(join(root, 'shared/'))) seen.add(imported);
  return seen.has(target);
}

/** A rule that reports a whole file, if `faultOf` finds a fault with its path. */
function fileRule(faultOf) {
  return {
    create: (context) => ({
      Program() {
        const message = faultOf(context.filename);
        if (message) context.report({ loc: { line: 1, column: 0 }, message });
      },
    }),
  };
}

export function layoutConfig(root) {
  const rules = {
    'known-layer': fileRule((file) => {
      const [entry] = relative(join(root, 'shared'), file).split('/');
      return !LAYERS.includes(entry) && `shared/ holds only ${LAYERS.join(', ')}.`;
    }),
    'used-by-two-services': fileRule((file) => {
      // Nothing imports a file of declarations.
      if (file.endsWith('.d.ts')) return undefined;
      const users = servicesIn(root).filter((service) =>
        reaches(root, join(root, 'services', service), file),
      );
      if (users.length >= 2) return undefined;
      return users.length === 1
        ? `Only one service uses this file. Move it to services/${users[0]}.`
        : 'No service uses this file. Move it to cli/, or delete it.';
    }),
  };
  return [
    {
      files: ['{cli,services,shared,bench}/**/*.{ts,tsx}'],
      plugins: { 'import-x': importX },
      settings: {
        'import-x/extensions': ['.ts', '.tsx'],
        'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.tsx', '.js', '.json'] })],
      },
      rules: { 'import-x/no-restricted-paths': ['error', { basePath: root, zones: zonesOf(root) }] },
    },
    {
      files: ['shared/**/*.{ts,tsx,js,mjs,cjs}'],
      plugins: { layout: { rules } },
      rules: { 'layout/known-layer': 'error', 'layout/used-by-two-services': 'error' },
    },
  ];
}
