import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { loadSkills } from '../../shared/config/skills.ts';
import { SESSION_ROLE } from '../../shared/domain/session.ts';
import { createClient, SERVICE_CALLER, type Client } from '../../shared/protocol/client.ts';
import { LeaseKeeper } from '../../shared/protocol/lease-keeper.ts';
import { CHANGED } from '../../shared/redis/connection.ts';
import { consume, SESSION_QUEUE, type SessionJob } from '../../shared/redis/queues.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { codeOf, messageOf } from '../../shared/support/errors.ts';
import { serviceId } from '../../shared/support/identity.ts';
import { loop, ServiceStack, withTimeout, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import { dryRun, removeWorkspace } from './dry-run.ts';

/** Removes the workspaces that dead workers of this host have left, once their sessions have been sealed. */
async function sweep(client: Client, workDir: string): Promise<void> {
  for (const name of await readdir(workDir).catch(() => [])) {
    const [run] = name.startsWith('agt_') ? await client.runsOf({ id: name }) : [];
    if (!run?.outcome) continue;
    await removeWorkspace(workDir, name);
    await client.cleanRun({ runId: name });
  }
}

function takeSessions({ connection, transport, liveMap, settings, log }: ServiceContext): Service {
  const { leaseMs, graceMs } = settings;
  const [role = SESSION_ROLE] = liveMap.current.hwlabRoles;
  const slots = liveMap.current.firstAgent(role)?.concurrency ?? 2;
  const worker = {
    id: serviceId('hwlab-agent-worker'),
    skills: loadSkills(settings, liveMap.current).identity,
  };
  const leases = new LeaseKeeper(transport, { ...worker, role, slots, leaseMs }, log);
  const { client } = leases;
  const workDir = join(settings.workDir, connection.project);

  const take = ({ runId }: SessionJob): Promise<void> =>
    leases.hold(runId, async () => {
      try {
        const { outcome, failure } = await dryRun(client, worker, runId, workDir);
        await client.cleanRun({ runId });
        const cause = failure ? `: ${failure.message}` : '';
        log[failure ? 'warn' : 'info'](
          { runId, outcome },
          `The dry run of ${runId} ended as ${outcome}${cause}`,
        );
      } catch (error) {
        log[codeOf(error) === 'conflict' ? 'debug' : 'warn']({ runId }, messageOf(error));
      }
    });

  const consumer = consume(connection, SESSION_QUEUE, { slots, leaseMs, log }, take);
  const sweeper = loop(
    () => leaseMs / 2,
    () => sweep(client, workDir),
    (error) => leases.warn(messageOf(error)),
  );
  return {
    async stop() {
      consumer.retire();
      await Promise.all([leases.end(graceMs), sweeper.stop()]);
      await consumer.stop();
    },
  };
}

/** Does the dry runs of queued sessions, whichever manager made them. It starts work once there is a role or a session to serve. */
export async function startHwlabWorker(context: ServiceContext): Promise<Service> {
  const { connection, transport, liveMap, settings, log } = context;
  const client = createClient(transport, SERVICE_CALLER);
  const stack = new ServiceStack();
  let [working, stopping]: [Service | undefined, boolean] = [undefined, false];
  stack.defer(() => working?.stop());
  const startIfNeeded = async (): Promise<void> => {
    if (working) return;
    const needed = liveMap.current.hwlabRoles.length > 0 || (await client.waitingSessions({})).length > 0;
    if (needed && !stopping) working = takeSessions(context);
  };
  const checking = loop(
    () => settings.leaseMs,
    startIfNeeded,
    (error) => log.debug(messageOf(error)),
  );
  stack.defer(() => {
    stopping = true;
    return withTimeout(SECOND, checking.stop()).catch(() => undefined);
  });
  // The ledger service asks for a repair when a session is created, and when its map changes.
  stack.add(
    await connection.subscribe<{ repair: boolean }>(CHANGED, ({ repair }) => repair && checking.wake()),
  );
  return stack;
}
