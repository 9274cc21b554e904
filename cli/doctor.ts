// Checks all that a fleet needs, and changes nothing.
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { noLedger, openWritableStore } from '../services/ledger/writable-store.ts';
import { findLocalRepo } from '../services/worker/git/local-repo.ts';
import { localPathOf } from '../services/worker/git/repository.ts';
import { missingProgram } from '../services/worker/process/environment.ts';
import { specFor } from '../services/worker/run/spec.ts';
import { runnerOf } from '../services/worker/runners/index.ts';
import { foldersOf } from '../services/worker/workspace/workspace.ts';
import type { AgentMap } from '../shared/config/agent-map.ts';
import type { Agent } from '../shared/config/map-entry.ts';
import { loadAgentMap } from '../shared/config/map-file.ts';
import { findPaths, type Paths } from '../shared/config/paths.ts';
import { loadSettings } from '../shared/config/settings.ts';
import { startsProcess } from '../shared/domain/runner-kinds.ts';
import { RedisConnection } from '../shared/redis/connection.ts';
import { ledgerStatus } from '../shared/reports/status.ts';
import { messageOf } from '../shared/support/errors.ts';
import { ServiceStack, withTimeout } from '../shared/support/loop.ts';
import { isVersionAtLeast, withoutCredentials } from '../shared/support/text.ts';
import { SECOND } from '../shared/support/time.ts';
import type { Flags } from './commands/define.ts';
import { requireRedisServer } from './launch/private-redis.ts';
import { printLines, inline, printResult } from './output/print.ts';

const OLDEST_NODE = '20.20.0';

interface Finding {
  check: string;
  ok: boolean;
  detail: string;
}

/** `look` returns what it found, or throws what is wrong. */
type Check = (name: string, look: () => string | Promise<string>) => Promise<void>;

function node(): string {
  const { node: version } = process.versions;
  if (isVersionAtLeast(version, OLDEST_NODE)) return version;
  throw new Error(`${version} is too old. Rouse needs ${OLDEST_NODE} or later.`);
}

async function redis(): Promise<string> {
  const { redisUrl } = loadSettings();
  if (!redisUrl) return `Rouse starts a private ${requireRedisServer()}`;
  await RedisConnection.probe(redisUrl);
  return 'REDIS_URL answers';
}

async function agentProgram(agent: Agent): Promise<string> {
  if (!startsProcess(agent)) return `the ${agent.runner} runner needs no program`;
  const spec = specFor(agent, { runId: 'RUN', beadId: 'BEAD' }, foldersOf('/nonexistent'));
  const { command } = runnerOf(agent).launch(spec);
  const fault = missingProgram(spec, command);
  if (fault) throw new Error(fault);
  const path = agent.repo && localPathOf(agent.repo);
  if (path) await findLocalRepo(path, process.env);
  return `runs ${command[0] ?? ''}${agent.repo ? ` in a checkout of ${withoutCredentials(agent.repo)}` : ''}`;
}

async function checkLedger(check: Check, paths: Paths, stack: ServiceStack): Promise<void> {
  const findings: [string, string][] = [];
  await check('ledger', async () => {
    if (!hasLedger(paths)) throw noLedger();
    const store = await openWritableStore(paths, { create: false, agentMap: async () => undefined });
    const { ledger, lock, writer, view } = store;
    const [holder, service] = [lock.holder(), ledgerStatus(store).holder];
    findings.push(
      ['lock', holder ? `held by ${holder}` : 'free'],
      ['fleet', service ? `the ledger service is ${service}` : 'not running'],
    );
    await withTimeout(
      20 * SECOND,
      writer.exclusive(() => ledger.sync('unclosed')),
    );
    stack.defer(() => store.close());
    const program = ledger.upstream ? ` ${ledger.upstream.version} (${ledger.upstream.path})` : '';
    return `${store.source.kind}${program} in ${ledger.dir}, with ${view.count('ready')} ready`;
  });
  for (const [name, detail] of findings) await check(name, () => detail);
}

export async function doctor(flags: Flags): Promise<void> {
  const paths = findPaths(flags);
  const findings: Finding[] = [];
  const check: Check = async (name, look) => {
    try {
      findings.push({ check: name, ok: true, detail: await look() });
    } catch (error) {
      findings.push({ check: name, ok: false, detail: messageOf(error) });
    }
  };

  const stack = new ServiceStack();
  let agentMap: AgentMap | undefined;
  await check('node', node);
  await check('redis', redis);
  await checkLedger(check, paths, stack).finally(() => stack.stop());
  await check(
    'map',
    () =>
      `${paths.mapFile} has the roles ${[...(agentMap = loadAgentMap(paths.mapFile)).roles.keys()].join(', ')}`,
  );
  for (const agent of agentMap?.agents ?? []) await check(`agent ${agent.label}`, () => agentProgram(agent));

  const lineOf = ({ check: name, ok, detail }: Finding): string =>
    `${ok ? inline('ok  ', 'green') : inline('FAIL', 'red')} ${inline(name, 'bold')}: ${inline(detail)}`;
  await printResult(flags, findings, () => printLines(findings.map(lineOf)));
  // A wait for a lock that is stuck would keep the process alive.
  if (findings.some(({ ok }) => !ok)) process.stdout.write('', () => process.exit(1));
}
