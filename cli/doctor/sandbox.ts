// Whether each entry's sandbox starts on this host, and what it leaves open.
import { existsSync } from 'node:fs';
import { boundaryOfHost } from '../../services/worker/sandbox/host.ts';
import { commandSandbox } from '../../services/worker/sandbox/sandbox.ts';
import { requireSandbox } from '../../services/worker/sandbox/start.ts';
import { grantsOf } from '../../shared/config/grants.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { isModel, startsProcess } from '../../shared/domain/runner-kinds.ts';
import { gapsOf } from '../../shared/reports/confinement.ts';
import { inScratchFolder } from '../scratch-folder.ts';
import type { Check } from './finding.ts';

async function inspect(agent: Agent, workDir: string): Promise<string> {
  const sandbox = commandSandbox(agent, { workDir, kind: 'runs' });
  await requireSandbox(sandbox);
  const gaps = gapsOf([agent], [boundaryOfHost()]);
  if (!sandbox) return gaps.join('\n');
  const { hosts, read } = sandbox;
  const missing = read.filter((path) => !existsSync(path));
  if (missing.length > 0) throw new Error(`"sandbox" names ${missing.join(', ')}, which this host lacks.`);
  const network = hosts
    ? `reaches ${hosts.length > 0 ? `only ${hosts.join(', ')}` : 'no host'}`
    : 'has an open network';
  return [`it starts, and ${network}`, ...gaps].join('\n');
}

/** Entries with the same settings share one line. */
export async function checkSandboxes(check: Check, agents: readonly Agent[]): Promise<void> {
  const concerned = agents.filter((agent) => isModel(agent) || (startsProcess(agent) && grantsOf(agent)));
  for (const alike of Map.groupBy(concerned, (agent) =>
    JSON.stringify([grantsOf(agent), agent.gateway]),
  ).values()) {
    const [first] = alike;
    if (!first) continue;
    await check(`sandbox ${alike.map(({ label }) => label).join(', ')}`, () =>
      inScratchFolder((dir) => inspect(first, dir)),
    );
  }
}
