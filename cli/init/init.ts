import { relative } from 'node:path';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { findPaths, type PathFlags } from '../../shared/config/paths.ts';
import type { AgentProgram } from '../../shared/domain/runner-kinds.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { packagePath } from '../../shared/support/package.ts';
import { print } from '../output/print.ts';
import { scaffold, type ScaffoldOptions } from './scaffold.ts';
import { survey } from './survey.ts';

export interface InitFlags extends PathFlags {
  runner: AgentProgram;
  command?: string;
  setup?: string;
  verify?: string;
  review?: ScaffoldOptions['review'];
}

export async function init(flags: InitFlags): Promise<void> {
  const paths = findPaths(flags);
  const found = await survey(process.cwd());
  if (flags.setup && !found)
    throw new RouseError('invalid', '--setup prepares a checkout, but this is no git repository.');
  if (flags.review && !found)
    throw new RouseError('invalid', '--review is for work that is merged, but this is no git repository.');
  const store = await openWritableStore(paths, { create: true, agentMap: async () => undefined });
  await store.close();
  const { written, kept, advice } = await scaffold({
    mapFile: paths.mapFile,
    runner: flags.runner,
    command: flags.command,
    review: flags.review,
    ...found,
    setup: flags.setup ?? found?.setup,
    verify: flags.verify ?? found?.verify,
    templatesDir: packagePath('agents'),
  });
  const near = (path: string): string => relative(process.cwd(), path);
  const { kind, dir } = store.source;
  const lines = [
    ...written.map((file) => `Wrote ${near(file)}`),
    ...kept.map((file) => `Kept ${near(file)}`),
    `The ledger is ${kind === 'bd' ? 'your own bd' : 'the embedded one'}, in ${near(dir)}.`,
    '',
    ...advice,
    '',
    `Next: 'rouse doctor${found ? ' --verify' : ''}', then 'rouse add "A first task" -l dev' and 'rouse up'.`,
  ];
  print(lines.join('\n'));
}
