// Scripted agents work through a small plan, on a ledger that is nobody's.
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { hasLedger } from '../../services/ledger/backends/choose.ts';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { Git, identityOf } from '../../services/worker/git/git.ts';
import { findStateDir, setting, type Paths } from '../../shared/config/paths.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { createClient } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { createLog } from '../../shared/support/log.ts';
import { packagePath } from '../../shared/support/package.ts';
import { readText } from '../../shared/support/read-text.ts';
import { shellWord } from '../../shared/support/text.ts';
import { demoStateDir, makeDemoFolder } from '../demo-folder.ts';
import { parsePlan } from '../formats/plan.ts';
import { printMessage } from '../output/print.ts';
import type { FleetFlags } from './fleet.ts';
import { Lifetime } from './lifetime.ts';
import { bringUp } from './up.ts';

const DEMO = packagePath('agents/demo');
/** Any of these would send a command past the demo, to a real ledger. */
const POINTERS = ['BEADS_DIR', 'ROUSE_STATE_DIR', 'ROUSE_AGENT_MAP'];

/** The repository that the demo's developer works in. */
async function startShop(dir: string): Promise<void> {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'README.md'), '# A small shop\n');
  writeFileSync(
    join(dir, 'check.sh'),
    `set -e\nfor page in *.md; do grep -q '^# ' "$page"; done\necho "Every page has a title"\n`,
  );
  const git = Git.in(dir, { PATH: process.env.PATH }).with({ env: identityOf('demo') });
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'Open the shop'],
  ])
    await git.text(args);
}

/** Lays out the demo's repository, agents and plan, unless there is a map already. */
async function layOut(dir: string, stateDir: string): Promise<Paths> {
  const paths = { stateDir, mapFile: join(dir, 'agents/agent-map.json') };
  if (existsSync(paths.mapFile)) return paths;
  if (hasLedger(paths))
    throw new RouseError(
      'conflict',
      `${stateDir} holds a ledger, and the demo's agents only pretend to work.`,
    );
  await startShop(join(dir, 'shop'));
  cpSync(DEMO, dirname(paths.mapFile), { recursive: true });
  const store = await openWritableStore(paths, { create: true, agentMap: async () => undefined });
  const items = parsePlan(await readText(join(DEMO, 'plan.md')), 'plan.md');
  await createClient(directTransport(store), { actor: 'demo' })
    .plan({ name: 'plan.md', items })
    .finally(() => store.close());
  return paths;
}

function invitation(dir: string): string {
  const script = packagePath('dist/rouse.cjs');
  const installed = which.sync('rouse', { nothrow: true });
  const rouse = installed && realpathSync(installed) === script ? 'rouse' : `node ${shellWord(script)}`;
  const set = POINTERS.filter(setting);
  return [
    '',
    'Scripted agents are working through a small plan. Add a bead on the dashboard, or in another terminal:',
    '',
    `  cd ${shellWord(dir)}${set.length > 0 ? ` && unset ${set.join(' ')}` : ''}`,
    `  ${rouse} add "Add a dark theme" -l dev`,
    '',
    'One of them edits the check, so its change waits for your review in the Inbox.',
    'Ctrl-C stops the demo and removes its ledger.',
    '',
  ].join('\n');
}

export async function demo(flags: FleetFlags & { prepare?: string }): Promise<void> {
  if (flags.prepare) return void (await layOut(flags.prepare, findStateDir(flags)));
  const given = loadSettings(flags);
  const log = createLog(given.logLevel);
  await Lifetime.run(log, async (lifetime) => {
    const dir = makeDemoFolder();
    lifetime.stack.defer(() => rmSync(dir, { recursive: true, force: true }));
    // A name of its own, so that it shares no queue with a real fleet on the same Redis.
    const settings = { ...given, project: undefined, skillsDir: undefined, workDir: join(dir, 'work') };
    await bringUp(lifetime, await layOut(dir, demoStateDir(dir)), settings, log);
    printMessage(invitation(dir));
    await lifetime.stopped();
  });
}
