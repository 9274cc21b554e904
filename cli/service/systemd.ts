// A user unit. systemd.syntax(7) and systemd.service(5) give the rules for quoting.
import { RESTART_SECONDS, type ServiceManager } from './unit.ts';

/** `%` starts a specifier in every setting. */
const literal = (text: string): string => text.replaceAll('%', '%%');
const quoted = (text: string): string => `"${literal(text).replace(/["\\]/g, '\\$&')}"`;
/** `$` starts a variable in a command's arguments, but not in the path of its program. */
const argument = (text: string): string => quoted(text.split('$').join('$$'));

export const systemd: ServiceManager = {
  render: ({ name, command: [program = '', ...args], cwd, env, stopSeconds }) =>
    [
      '[Unit]',
      `Description=Rouse (${name})`,
      '',
      '[Service]',
      // This setting takes no quotes. The slash protects a name that ends in a space or a backslash.
      `WorkingDirectory=${literal(cwd)}/`,
      `ExecStart=${[quoted(program), ...args.map(argument)].join(' ')}`,
      ...Object.entries(env).map(([variable, value]) => `Environment=${quoted(`${variable}=${value}`)}`),
      'Restart=on-failure',
      `RestartSec=${RESTART_SECONDS}`,
      '# Only Rouse gets SIGTERM, so that its agents have time to finish.',
      'KillMode=mixed',
      `TimeoutStopSec=${stopSeconds}`,
      '# An agent that runs out of memory does not end the fleet.',
      'OOMPolicy=continue',
      '',
      '[Install]',
      'WantedBy=default.target',
    ].join('\n'),

  installation: ({ name }, printing) => [
    'mkdir -p ~/.config/systemd/user',
    `${printing} > ~/.config/systemd/user/${name}.service`,
    `systemctl --user enable --now ${name}`,
    'loginctl enable-linger   # keeps it running after you log out',
  ],
};
