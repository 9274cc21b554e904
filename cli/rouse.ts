#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { messageOf } from '../shared/support/errors.ts';
import { addLedgerCommands } from './commands/ledger.ts';
import { addMcpCommand } from './commands/mcp.ts';
import { addOpenCommand } from './commands/open.ts';
import { addPipeCommands } from './commands/pipes.ts';
import { addReportCommand } from './commands/report.ts';
import { addReviewCommands } from './commands/review.ts';
import { addRunCommands } from './commands/run.ts';
import { addRunRecordCommands } from './commands/runs.ts';
import { addInitCommand, addToolCommands } from './commands/setup.ts';
import { addSteeringCommands } from './commands/steering.ts';
import { addTalkCommands } from './commands/talk.ts';
import { addTransferCommands } from './commands/transfer.ts';
import { addWorkflowCommands } from './commands/workflow.ts';
import { quietOnClosedPipe } from './output/pipe.ts';
import { fail } from './output/print.ts';

const GROUPS = {
  Run: [addInitCommand, addRunCommands],
  Ledger: [addLedgerCommands, addWorkflowCommands, addTransferCommands],
  Talk: [addTalkCommands],
  Pipes: [addPipeCommands],
  Operate: [
    addOpenCommand,
    addReportCommand,
    addSteeringCommands,
    addReviewCommands,
    addRunRecordCommands,
    addToolCommands,
    addMcpCommand,
  ],
};

const program = new Command('rouse')
  .description('Turns a Beads ledger into a working team of agents.')
  .version(manifest.version)
  .option('--state-dir <dir>', 'where runs and evidence are kept (ROUSE_STATE_DIR)')
  .option('--map <file>', 'the agent map (ROUSE_AGENT_MAP)')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText(
    'after',
    `\nNew here? 'rouse demo' needs no key. Exit status: 0 on success, 1 on any failure.`,
  );

for (const [heading, adders] of Object.entries(GROUPS)) {
  program.commandsGroup(`${heading}:`);
  for (const add of adders) add(program);
}

// Rouse's own flags may stand anywhere, except after `bd`, whose flags are its own.
const args = process.argv.slice(2);
if (
  args.find((arg, at) => !arg.startsWith('-') && !['--state-dir', '--map'].includes(args[at - 1] ?? '')) ===
  'bd'
)
  program.enablePositionalOptions();

quietOnClosedPipe();
// With all work done and printed, Node's orderly teardown would only take time.
process.once('beforeExit', () => process.exit());
program.parseAsync().catch((error: unknown) => fail(messageOf(error)));
