// git starts a merge driver in the work tree, where `./merge.sh` or `npm install` runs what an agent wrote.
// So Rouse's own git starts each driver in a sandbox that can write only that tree, and has no network.
import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { newId } from '../../../shared/support/ids.ts';
import { shellWord } from '../../../shared/support/text.ts';
import { bubblewrapCommand } from './bubblewrap.ts';
import { layoutFor } from './defaults.ts';
import { thisHost } from './host.ts';

let works: boolean | undefined;

/** The start of a command line, or undefined on a host where bubblewrap confines no agent either. */
function sandboxFor(driver: string, personal: string[]): string[] | undefined {
  const host = thisHost();
  if (process.platform !== 'linux' || host.isContainer) return undefined;
  const env = { PATH: process.env.PATH ?? '/usr/bin:/bin', HOME: homedir() };
  const rules = { tools: [], read: [], write: [], moved: [], secret: host.secret };
  const command = driver.split(/[\s'"]+/);
  const layout = layoutFor(
    { ...rules, personal: [...host.personal, ...personal] },
    { command, env },
    env.HOME,
  );
  try {
    const [bwrap = '', ...options] = bubblewrapCommand({ layout, hosts: [] });
    works ||= spawnSync(bwrap, [...options, '/bin/sh', '-c', ':'], { env, stdio: 'ignore' }).status === 0;
    const variables = Object.entries(env).map((pair) => pair.join('='));
    return works ? ['/usr/bin/env', '-i', ...variables, bwrap, ...options] : undefined;
  } catch {
    return undefined;
  }
}

/** Takes and gives a value of `merge.NAME.driver`. `personal` are the folders of the user's repository. */
export function confineMergeDriver(driver: string, personal: string[]): string {
  const sandbox = sandboxFor(driver, personal);
  if (!sandbox) return driver;
  const start = sandbox.map(shellWord).join(' ').replaceAll('%', '%%');
  // git puts file names into the driver's text, so the line that ends it must be one that no agent can guess.
  const end = newId('end');
  return `${start} --bind "$PWD" "$PWD" --chdir "$PWD" /bin/sh <<'${end}'\n{ ${driver}\n} </dev/null\n${end}`;
}
