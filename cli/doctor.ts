// Checks all that a fleet needs, and changes nothing.
import { hasLedger } from '../services/ledger/backends/choose.ts';
import { noLedger, openBooks } from '../services/ledger/writable-store.ts';
import { Origin } from '../services/worker/git/origin.ts';
import { missingProgram } from '../services/worker/process/environment.ts';
import { specFor } from '../services/worker/run/spec.ts';
import { runnerOf } from '../services/worker/runners/index.ts';
import { foldersOf } from '../services/worker/workspace/workspace.ts';
import type { Team } from '../shared/config/agent-map.ts';
import type { Agent } from '../shared/config/map-entry.ts';
import { loadTeam } from '../shared/config/map-file.ts';
import { findPlaces, type Places } from '../shared/config/paths.ts';
import { loadSettings } from '../shared/config/settings.ts';
import { startsProcess } from '../shared/domain/runner-kinds.ts';
import { Hub } from '../shared/redis/connection.ts';
import { ledgerStatus } from '../shared/reports/status.ts';
import { messageOf } from '../shared/support/errors.ts';
import { Stack, within } from '../shared/support/loop.ts';
import { isVersionAtLeast, withoutCredentials } from '../shared/support/text.ts';
import { SECOND } from '../shared/support/time.ts';
import type { Flags } from './commands/define.ts';
import { demandRedisServer } from './launch/private-redis.ts';
import { printLines, inline, report } from './output/print.ts';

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
  if (!redisUrl) return `Rouse starts a private ${demandRedisServer()}`;
  await Hub.probe(redisUrl);
  return 'REDIS_URL answers';
}

async function agentProgram(agent: Agent): Promise<string> {
  if (!startsProcess(agent)) return `the ${agent.runner} runner needs no program`;
  const spec = specFor(agent, { runId: 'RUN', beadId: 'BEAD' }, foldersOf('/nonexistent'));
  const { command } = runnerOf(agent).launch(spec);
  const fault = missingProgram(spec, command);
  if (fault) throw new Error(fault);
  if (agent.repo) await Origin.locate(agent.repo, spec.env);
  return `runs ${command[0] ?? ''}${agent.repo ? ` in a checkout of ${withoutCredentials(agent.repo)}` : ''}`;
}

async function checkLedger(check: Check, places: Places, stack: Stack): Promise<void> {
  const findings: [string, string][] = [];
  await check('ledger', async () => {
    if (!hasLedger(places)) throw noLedger();
    const books = await openBooks(places, { create: false, team: async () => undefined });
    const { ledger, lock, writer, view } = books;
    const [holder, service] = [lock.holder(), ledgerStatus(books).holder];
    findings.push(
      ['lock', holder ? `held by ${holder}` : 'free'],
      ['fleet', service ? `the ledger service is ${service}` : 'not running'],
    );
    await within(
      20 * SECOND,
      writer.alone(() => ledger.sync('unclosed')),
    );
    stack.defer(() => books.close());
    const program = ledger.upstream ? ` ${ledger.upstream.version} (${ledger.upstream.path})` : '';
    return `${books.source.kind}${program} in ${ledger.dir}, with ${view.count('ready')} ready`;
  });
  for (const [name, detail] of findings) await check(name, () => detail);
}

export async function doctor(flags: Flags): Promise<void> {
  const places = findPlaces(flags);
  const findings: Finding[] = [];
  const check: Check = async (name, look) => {
    try {
      findings.push({ check: name, ok: true, detail: await look() });
    } catch (error) {
      findings.push({ check: name, ok: false, detail: messageOf(error) });
    }
  };

  const stack = new Stack();
  let team: Team | undefined;
  await check('node', node);
  await check('redis', redis);
  await checkLedger(check, places, stack).finally(() => stack.stop());
  await check(
    'map',
    () => `${places.mapFile} has the roles ${[...(team = loadTeam(places.mapFile)).roles.keys()].join(', ')}`,
  );
  for (const agent of team?.agents ?? []) await check(`agent ${agent.label}`, () => agentProgram(agent));

  const lineOf = ({ check: name, ok, detail }: Finding): string =>
    `${ok ? inline('ok  ', 'green') : inline('FAIL', 'red')} ${inline(name, 'bold')}: ${inline(detail)}`;
  await report(flags, findings, () => printLines(findings.map(lineOf)));
  // A wait for a lock that is stuck would keep the process alive.
  if (findings.some(({ ok }) => !ok)) process.stdout.write('', () => process.exit(1));
}
