// `rouse doctor --ledger`: runs the contract with the user's own bd, on a ledger that is made for it and then removed.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import type { Upstream } from '../../../services/ledger/backends/upstream.ts';
import { openWritableStore, type WritableStore } from '../../../services/ledger/writable-store.ts';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { createLog } from '../../../shared/support/log.ts';
import type { ServiceStack } from '../../../shared/support/loop.ts';
import { oneLine, plural } from '../../../shared/support/text.ts';
import { MINUTE, SECOND } from '../../../shared/support/time.ts';
import { Lifetime } from '../../launch/lifetime.ts';
import type { Check } from '../finding.ts';
import { CONTRACT } from './clauses.ts';
import { subjectOf } from './subject.ts';

/** All that bd gets of the user's environment. Any of their other settings might lead to their ledger or its server. */
const KEPT = /^(PATH|TMPDIR|LANG|LC_\w+|LD_LIBRARY_PATH|ROUSE_BD_TIMEOUT_SECONDS)$/;

/** For the rest of this process, which does nothing else, bd and git see only `dir`. */
function confineTo(home: string, dir: string): void {
  for (const name of Object.keys(process.env))
    if (!KEPT.test(name)) Reflect.deleteProperty(process.env, name);
  Object.assign(process.env, {
    HOME: home,
    BEADS_DIR: join(dir, '.beads'),
    BD_NON_INTERACTIVE: '1',
    BD_DISABLE_METRICS: '1',
  });
}

async function makeLedger(stack: ServiceStack): Promise<WritableStore> {
  const bd = which.sync('bd', { nothrow: true });
  if (!bd) throw new RouseError('invalid', 'There is no bd on PATH to check.');
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'rouse-contract-')));
  stack.defer(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  const dir = join(home, 'project');
  mkdirSync(dir);
  confineTo(home, dir);
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(program, args, { cwd: dir, timeout: 5 * MINUTE });
  await run('git', 'init', '--quiet');
  const settings = { 'user.name': 'rouse', 'user.email': 'rouse@localhost', 'beads.role': 'maintainer' };
  for (const setting of Object.entries(settings)) await run('git', 'config', '--global', ...setting);
  // A bd without embedded Dolt starts a server for the new ledger. For the others this fails, and does no harm.
  stack.defer(() => run(bd, 'dolt', 'stop').catch(() => undefined));
  await run(bd, 'init', '--quiet', '--stealth', '--skip-hooks', '--prefix=check').catch((error: unknown) => {
    throw new RouseError(
      'unavailable',
      `bd could not make a ledger. Without embedded Dolt, it needs dolt on PATH. ${oneLine(messageOf(error), 600)}`,
    );
  });
  const paths = { stateDir: join(dir, '.rouse'), mapFile: '', beadsDir: join(dir, '.beads') };
  const store = await openWritableStore(paths, { create: true, agentMap: async () => undefined });
  stack.defer(() => store.close());
  return store;
}

const seconds = (ms: number): string => `${(ms / SECOND).toFixed(2)} s`;

function describeTimes({ timings, pace }: Upstream): string {
  const lines = [...timings].map(
    ([command, { calls, totalMs, longestMs }]) =>
      `${command.padEnd(9)} ${seconds(totalMs / calls)} on average, ${seconds(longestMs)} at most, in ${plural(calls, 'call')}`,
  );
  const batch = `at this speed, a call would claim or close up to ${plural(pace.idsPerCall('write'), 'bead')}`;
  return [batch, ...lines].join('\n');
}

export function checkContract(check: Check): Promise<void> {
  return Lifetime.run(createLog('warn'), async ({ stack, signal }) => {
    let made: WritableStore | undefined;
    const isUsable = await check('bd', async () => {
      const { ledger, writer } = (made = await makeLedger(stack));
      await writer.exclusive(() => ledger.sync('all'));
      const dolt = ledger.upstream?.pace.isEmbedded ? 'embedded Dolt' : 'a server';
      return `${ledger.upstream?.version} (${ledger.upstream?.path}) on ${dolt}, with a throwaway ledger`;
    });
    const store = made;
    const upstream = store?.ledger.upstream;
    if (!isUsable || !upstream) return;
    for (const [promise, clause] of Object.entries(CONTRACT)) {
      if (signal.aborted) throw new RouseError('unavailable', 'The check was stopped before its end.');
      await check('contract', () =>
        clause(subjectOf(store)).then(
          () => promise,
          (error: unknown) =>
            Promise.reject(new RouseError('unavailable', `${promise}\n${messageOf(error)}`)),
        ),
      );
    }
    await check('speed', () => describeTimes(upstream));
  });
}
