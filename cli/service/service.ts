// `rouse service`: prints the unit that keeps this project's fleet running. It installs nothing.
import { basename, dirname, join } from 'node:path';
import { baseEnvironment } from '../../services/worker/process/environment.ts';
import type { AgentMap } from '../../shared/config/agent-map.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { secretVariables } from '../../shared/config/notify-fields.ts';
import { findPaths, setting } from '../../shared/config/paths.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { BASICS } from '../../shared/config/variables.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { unique } from '../../shared/support/lists.ts';
import { shellWord } from '../../shared/support/text.ts';
import { SECOND } from '../../shared/support/time.ts';
import { readKeys } from '../keys-file.ts';
import { backgroundCommand, LOG_FILE } from '../launch/background.ts';
import { longestStopMs } from '../launch/fleet-lock.ts';
import type { FleetFlags } from '../launch/fleet.ts';
import { secretsInUse } from '../launch/notifier.ts';
import { printMessage } from '../output/print.ts';
import { launchd } from './launchd.ts';
import { systemd } from './systemd.ts';
import type { Unit } from './unit.ts';

const MANAGERS = { systemd, launchd };

export interface ServiceFlags extends FleetFlags {
  format: keyof typeof MANAGERS;
}

/** Other users may be able to read a unit, so it takes only variables that are known never to hold a secret. */
const CARRIED = [
  /^(?:PATH|TZ|LANG|LC_ALL|XDG_STATE_HOME|BD_ACTOR|BEADS_(?:DIR|ACTOR))$/,
  /^(?:NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO)$/,
  /^ROUSE_(?:HOST|PORT|PROJECT|PUBLIC_URL|BOUNDARY|LOG_LEVEL|HEALTH_FILE|(?:WORK|SKILLS)_DIR|\w+_(?:SECONDS|DAYS))$/,
];

const isCarried = (name: string): boolean => CARRIED.some((pattern) => pattern.test(name));

/** The variables that the fleet would use if it were started from this shell, and that the service will lack. */
function leftBehind(agentMap: AgentMap, keysFile: string | undefined): string[] {
  const provided = keysFile ? readKeys(keysFile) : {};
  const used = [
    ...agentMap.agents.flatMap((agent) => Object.keys(baseEnvironment({ ...agent, vars: {} }))),
    ...Object.keys(secretsInUse(agentMap)),
    ...Object.keys(process.env).filter((name) => name.startsWith('BEADS_')),
  ].filter(setting);
  return unique([...used, ...agentMap.receivers.flatMap(secretVariables)])
    .filter((name) => !isCarried(name) && !BASICS.test(name) && !(name in provided))
    .sort();
}

export function service(flags: ServiceFlags): void {
  const paths = findPaths(flags);
  const { graceMs, project = basename(dirname(paths.stateDir)) } = loadSettings(flags);
  const missing = leftBehind(loadAgentMap(paths.mapFile), flags.keys);
  const carried = Object.entries(process.env).filter(
    (pair): pair is [string, string] => Boolean(pair[1]) && isCarried(pair[0]),
  );
  const unit: Unit = {
    name: `rouse-${project.replace(/[^\w.]+/g, '-').slice(0, 64)}`.replace(/-+$/, ''),
    command: backgroundCommand(paths, flags),
    cwd: process.cwd(),
    env: Object.fromEntries(carried),
    logFile: join(paths.stateDir, LOG_FILE),
    stopSeconds: Math.ceil(longestStopMs(graceMs) / SECOND),
  };
  const odd = [unit.cwd, ...unit.command, ...Object.values(unit.env)].find((text) => /\p{Cc}/u.test(text));
  if (odd)
    throw new RouseError('invalid', `A unit cannot hold the control character in ${JSON.stringify(odd)}.`);

  const manager = MANAGERS[flags.format];
  console.log(manager.render(unit));
  if (process.stdout.isTTY) {
    const printing = ['rouse', ...process.argv.slice(2)].map(shellWord).join(' ');
    printMessage(['\nTo install and start it:', ...manager.installation(unit, printing)].join('\n  '));
  }
  if (missing.length > 0) {
    const where = flags.keys ?? 'a file that only you can read, and give it with --keys';
    printMessage(
      `A unit holds no secret, so the service will lack ${missing.join(', ')}. Put NAME=VALUE lines in ${where}.`,
    );
  }
}
