import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const root = import.meta.dirname;
const services = readdirSync(join(root, 'services'), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);

/** The folders of shared/, each of which imports only those before it. */
const LAYERS = `support process settings store beads formats ledger runners team runs skills init workspace
  git evidence books memory fleet reports desk redis queue attempt hwlab service`.split(/\s+/);

const boundaries = [
  ...readdirSync(join(root, 'shared')).map((folder) => ({
    target: `shared/${folder}`,
    from: 'shared',
    except: LAYERS.slice(0, LAYERS.indexOf(folder) + 1),
    message: 'A folder of shared/ imports only those before it in LAYERS, in eslint.config.js.',
  })),
  { target: 'shared', from: ['services', 'cli'], message: 'shared/ imports no service and no command.' },
  { target: 'services', from: 'cli', message: 'cli/ wires the services; they never import it.' },
  ...services.map((service) => ({
    target: `services/${service}`,
    from: 'services',
    except: [service],
    message: 'Services never import each other. Move what they have in common to shared/.',
  })),
];

export default defineConfig(
  globalIgnores(['**/dist/', '**/.rouse/', '.cache/']),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{cli,services,shared,bench}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: root } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.tsx', '.js', '.json'] })],
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      // An async function with no await is how a synchronous backend turns a throw into a rejection.
      '@typescript-eslint/require-await': 'off',
      'import-x/no-duplicates': ['error', { 'prefer-inline': true }],
      'import-x/order': ['error', { alphabetize: { order: 'asc' } }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { basePath: root, zones: boundaries }],
    },
  },
  {
    // Vite reads its own configuration, which no tsconfig.json needs to include.
    files: ['**/vite.config.ts'],
    extends: [tseslint.configs.disableTypeChecked],
  },
);
