#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../shared/support/errors.ts';
import { addRunCommands } from './commands/run.ts';

const program = new Command('rouse')
  .description('Turns a Beads ledger into a working team of agents.')
  .option('--state-dir <dir>', 'where runs and evidence are kept (ROUSE_STATE_DIR)')
  .option('--map <file>', 'the agent map (ROUSE_AGENT_MAP)');

addRunCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`rouse: ${messageOf(error)}`);
  process.exitCode = 1;
}
