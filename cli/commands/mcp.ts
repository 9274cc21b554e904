import type { Command } from 'commander';
import type { McpFlags } from '../mcp/server.ts';
import { loadLongCommand, withExamples } from './define.ts';

export function addMcpCommand(program: Command): void {
  withExamples(program.command('mcp'), 'claude mcp add rouse -- rouse mcp')
    .description('let your own assistant use this project, by serving MCP on stdin and stdout')
    .argument('[folder]', 'the project, for an assistant that starts its servers elsewhere')
    .option('--read-only', 'offer only the tools that change nothing')
    .action(async (folder: string | undefined, _, command: Command) =>
      (await loadLongCommand('mcp')).mcp(command.optsWithGlobals<McpFlags>(), folder),
    );
}
