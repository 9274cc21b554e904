import { Argument, Option, type Command } from 'commander';
import type { FleetFlags } from '../launch/fleet.ts';
import type { StopFlags } from '../launch/stop.ts';
import type { ServiceFlags } from '../service/service.ts';
import { define, loadLongCommand, withExamples, withKeys } from './define.ts';

export const SERVICES = [
  'watcher',
  'ledger',
  'api',
  'worker',
  'hwlab-agent-mgr',
  'hwlab-agent-worker',
] as const;

const YES = 'let model-driven roles start on a ledger that already has much ready';

function withAddress(command: Command): Command {
  return command
    .option('--host <host>', 'the address of the API and the dashboard (ROUSE_HOST, default 127.0.0.1)')
    .option('--port <port>', 'their port (ROUSE_PORT, default 7420)');
}

export function addRunCommands(program: Command): void {
  withAddress(program.command('demo'))
    .description('watch scripted agents work through a small plan, on a throwaway ledger')
    .option('--prepare <dir>', 'only lay the demo out in a folder that has no map, as Compose does')
    .action(async (_, command: Command) =>
      (await loadLongCommand('demo')).demo(command.optsWithGlobals<FleetFlags>()),
    );

  withKeys(withAddress(program.command('up')))
    .description('run the whole fleet in this process, until it is stopped')
    .option('-y, --yes', YES)
    .option('-d, --detach', "go on in the background, until 'rouse stop'")
    .option('--no-link', 'print no login link, as where the output is kept')
    .action(async (_, command: Command) => {
      const flags = command.optsWithGlobals<FleetFlags & { detach?: boolean }>();
      await (flags.detach
        ? (await loadLongCommand('detach')).detach(flags)
        : (await loadLongCommand('up')).up(flags));
    });

  define(program, 'stop', "stop this project's 'up' or 'drain', and wait until it has gone")
    .option('--now', 'do not let running agents finish; their beads run again, with no attempt spent')
    .action(async (_, command: Command) =>
      (await import('../launch/stop.ts')).stop(command.optsWithGlobals<StopFlags>()),
    );

  withExamples(
    withAddress(program.command('service')),
    'rouse service --keys .rouse/keys.env > ~/.config/systemd/user/rouse-shop.service',
  )
    .description("print a systemd or launchd unit that keeps 'rouse up' running")
    .addOption(
      new Option('--format <manager>', 'the kind of unit')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--keys <file>', 'a file of NAME=VALUE lines that the service reads when it starts')
    .option('-y, --yes', YES)
    .action(async (_, command: Command) =>
      (await loadLongCommand('service')).service(command.optsWithGlobals<ServiceFlags>()),
    );

  withKeys(program.command('drain'))
    .description('work until nothing can move, then print a summary')
    .option('-y, --yes', YES)
    .option('--json', 'print the summary as JSON')
    .addHelpText(
      'after',
      '\nExits 1 if it parked a bead, a role is paused, work cannot land, or the ledger cannot be read.',
    )
    .action(async (_, command: Command) =>
      (await loadLongCommand('drain')).drain(command.optsWithGlobals<FleetFlags>()),
    );

  withKeys(withAddress(program.command('serve')))
    .description('run one service, as Compose does; needs REDIS_URL')
    .addArgument(new Argument('<service>').choices(SERVICES))
    .option('--role <role>', 'the role of a worker')
    .addHelpText(
      'after',
      '\nExample:\n  REDIS_URL=redis://redis ROUSE_PROJECT=shop rouse serve worker --role dev',
    )
    .action(async (service: (typeof SERVICES)[number], _, command: Command) =>
      (await loadLongCommand('serve')).serve(service, command.optsWithGlobals<FleetFlags>()),
    );
}
