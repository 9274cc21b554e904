import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { layoutConfig } from './scripts/eslint-layout.mjs';

const root = import.meta.dirname;

export default defineConfig(
  globalIgnores(['**/dist/', '**/.rouse/', '.cache/']),
  js.configs.recommended,
  tseslint.configs.recommended,
  layoutConfig(root),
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
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/no-import-type-side-effects': 'error',
      // An async function with no await is how a synchronous backend turns a throw into a rejection.
      '@typescript-eslint/require-await': 'off',
      'import-x/no-duplicates': ['error', { 'prefer-inline': true }],
      'import-x/order': ['error', { alphabetize: { order: 'asc' } }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
    },
  },
  {
    files: ['tests/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "ExpressionStatement > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
          message: 'Await it, or the test ends before the property is checked.',
        },
      ],
    },
  },
  {
    // Vite reads its own configuration, which no tsconfig.json needs to include.
    files: ['**/vite.config.ts'],
    extends: [tseslint.configs.disableTypeChecked],
  },
);
