// A launch agent, as launchd.plist(5) describes it.
import { build } from 'plist';
import { RESTART_SECONDS, type ServiceManager } from './unit.ts';

export const launchd: ServiceManager = {
  render: ({ name, command, cwd, env, logFile, stopSeconds }) =>
    build({
      Label: name,
      ProgramArguments: command,
      WorkingDirectory: cwd,
      EnvironmentVariables: env,
      StandardOutPath: logFile,
      StandardErrorPath: logFile,
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
      ThrottleInterval: RESTART_SECONDS,
      ExitTimeOut: stopSeconds,
    }),

  installation: ({ name }, printing) => [
    'mkdir -p ~/Library/LaunchAgents',
    `${printing} > ~/Library/LaunchAgents/${name}.plist`,
    `launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/${name}.plist`,
  ],
};
