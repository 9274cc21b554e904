#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../shared/support/errors.ts';
import { addLedgerCommands } from './commands/ledger.ts';
import { addRunCommands } from './commands/run.ts';
import { addSteeringCommands } from './commands/steering.ts';
import { addTalkCommands } from './commands/talk.ts';
import { addTransferCommands } from './commands/transfer.ts';
import { fail } from './output/print.ts';

const program = new Command('rouse')
  .description('Turns a Beads ledger into a working team of agents.')
  .option('--state-dir <dir>', 'where runs and evidence are kept (ROUSE_STATE_DIR)')
  .option('--map <file>', 'the agent map (ROUSE_AGENT_MAP)');

addRunCommands(program);
addLedgerCommands(program);
addTransferCommands(program);
addTalkCommands(program);
addSteeringCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  fail(messageOf(error));
}
