import { relative } from 'node:path';
import { openBooks } from '../shared/books/books.ts';
import { topLevel } from '../shared/git/top-level.ts';
import { scaffold } from '../shared/init/scaffold.ts';
import type { AgentProgram } from '../shared/runners/catalog.ts';
import { findPlaces, type PlaceFlags } from '../shared/settings/places.ts';
import { packagePath } from '../shared/support/package.ts';
import { print } from './output/print.ts';

export interface InitFlags extends PlaceFlags {
  runner: AgentProgram;
  verify?: string;
}

export async function init(flags: InitFlags): Promise<void> {
  const places = findPlaces(flags);
  const books = await openBooks(places, { create: true, team: async () => undefined });
  await books.close();
  const { written, kept, advice } = await scaffold({
    mapFile: places.mapFile,
    runner: flags.runner,
    verify: flags.verify,
    templatesDir: packagePath('agents'),
    repo: await topLevel(process.cwd()),
  });
  const near = (path: string): string => relative(process.cwd(), path);
  const { kind, dir } = books.source;
  const lines = [
    ...written.map((file) => `Wrote ${near(file)}`),
    ...kept.map((file) => `Kept ${near(file)}`),
    `The ledger is ${kind === 'bd' ? 'your own bd' : 'the embedded one'}, in ${near(dir)}.`,
    '',
    ...advice,
    '',
    `Next: 'rouse doctor', then 'rouse add "A first task" -l dev' and 'rouse up'.`,
  ];
  print(lines.join('\n'));
}
