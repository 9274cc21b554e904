// Checks all that a fleet needs. It changes neither the ledger nor the user's repository.
import { join } from 'node:path';
import { hideFromSandboxes } from '../../services/worker/sandbox/host.ts';
import type { AgentMap } from '../../shared/config/agent-map.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { findPaths, type Paths } from '../../shared/config/paths.ts';
import { loadSettings, projectName } from '../../shared/config/settings.ts';
import { messageOf } from '../../shared/support/errors.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import type { Flags } from '../commands/define.ts';
import { inline, printLines, printResult } from '../output/print.ts';
import { agentProgram } from './agents.ts';
import { checkContract } from './contract/throwaway.ts';
import type { Check, Finding } from './finding.ts';
import { checkForges } from './forge.ts';
import { checkLedger } from './ledger.ts';
import { redis } from './runtime.ts';
import { checkSandboxes } from './sandbox.ts';
import { checkReceivers, checkSchedules } from './unattended.ts';
import { checkWorkspaces } from './workspaces.ts';

export interface DoctorFlags extends Flags {
  ledger?: boolean;
  verify?: boolean;
  model?: boolean;
  notify?: boolean;
}

function workDirOf({ stateDir }: Paths): string {
  const settings = loadSettings();
  return join(settings.workDir, projectName(settings, stateDir));
}

/** A program's output follows the first line, indented. */
function linesOf({ check, ok, detail }: Finding): string[] {
  const [first = '', ...rest] = detail.split('\n');
  const mark = ok ? inline('ok  ', 'green') : inline('FAIL', 'red');
  return [
    `${mark} ${inline(check, 'bold')}: ${inline(first)}`,
    ...rest.map((line) => `     ${inline(line)}`),
  ];
}

async function checkProject(check: Check, flags: DoctorFlags): Promise<void> {
  const paths = findPaths(flags);
  hideFromSandboxes(paths);
  const stack = new ServiceStack();
  let agentMap: AgentMap | undefined;
  await check('node', () => process.versions.node);
  await check('redis', redis);
  await checkLedger(check, paths, stack).finally(() => stack.stop());
  await check(
    'map',
    () =>
      `${paths.mapFile} has the roles ${[...(agentMap = loadAgentMap(paths.mapFile)).roles.keys()].join(', ')}`,
  );
  const agents = agentMap?.agents ?? [];
  await checkSandboxes(check, agents);
  for (const agent of agents) await check(`agent ${agent.label}`, () => agentProgram(agent, flags));
  await checkWorkspaces(check, agents, flags.verify ? workDirOf(paths) : undefined);
  await checkForges(check, agents);
  if (agentMap) {
    await checkReceivers(check, agentMap, paths.stateDir, flags.notify);
    await checkSchedules(check, agentMap);
  }
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const findings: Finding[] = [];
  const check: Check = async (name, look) => {
    let finding: Finding;
    try {
      finding = { check: name, ok: true, detail: await look() };
    } catch (error) {
      finding = { check: name, ok: false, detail: messageOf(error) };
    }
    findings.push(finding);
    // As they come, since a check of the user's may take minutes.
    if (!flags.json) await printLines(linesOf(finding));
    return finding.ok;
  };

  await (flags.ledger ? checkContract(check) : checkProject(check, flags));
  await printResult(flags, findings, () => undefined);
  // A wait for a lock that is stuck would keep the process alive.
  if (findings.some(({ ok }) => !ok)) process.stdout.write('', () => process.exit(1));
}
