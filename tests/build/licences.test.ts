import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/project.ts';

test.each([
  ['dist', 'commander'],
  ['dist', 'luxon'],
  ['dist', '@opentelemetry/api'],
  ['dist/dashboard', 'react'],
])('%s holds the licence of %s, whose code is in it', (folder, name) => {
  const licences = readFileSync(join(ROOT, folder, 'licences.md'), 'utf8');
  expect(licences.split(`\n## ${name} - `)[1]?.split('\n## ')[0]).toMatch(/Copyright/);
});
