import { redisTransport } from '../../services/ledger/transports/redis-client.ts';
import { hideFromSandboxes } from '../../services/worker/sandbox/host.ts';
import { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import { findPaths, makeHiddenDir, type Paths } from '../../shared/config/paths.ts';
import { loadSettings, projectName } from '../../shared/config/settings.ts';
import { RedisConnection } from '../../shared/redis/connection.ts';
import type { ServiceContext } from '../../shared/service-context.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { createLog } from '../../shared/support/log.ts';
import type { SERVICES } from '../commands/run.ts';
import type { FleetFlags } from './fleet.ts';
import { showHealth } from './health-file.ts';
import { Lifetime } from './lifetime.ts';

type Starter = (
  context: ServiceContext,
  lifetime: Lifetime,
  paths: Paths,
  flags: FleetFlags,
) => Promise<void>;

/** Each is loaded only in the process that runs it. */
const STARTERS: Record<(typeof SERVICES)[number], Starter> = {
  async api(context, lifetime, paths) {
    await (await import('./api.ts')).serveApi(context, lifetime, paths);
  },

  async ledger(context, lifetime, paths) {
    const [{ openFleetStore }, { attachNotifier }, { startLedgerService }] = await Promise.all([
      import('./store.ts'),
      import('./notifier.ts'),
      import('../../services/ledger/ledger-service.ts'),
    ]);
    const store = await openFleetStore(lifetime, paths, context);
    lifetime.stack.add(attachNotifier(store, context));
    lifetime.stack.add(startLedgerService(store, context));
  },

  async watcher(context, { stack }) {
    stack.add((await import('../../services/watcher/watcher.ts')).startWatcher(context));
  },

  async worker(context, lifetime, paths, { role = '' }) {
    const roles = context.liveMap.current.workerRoles;
    hideFromSandboxes(paths);
    if (!roles.includes(role))
      throw new RouseError(
        'invalid',
        `A worker needs --role with one of the map's roles: ${roles.join(', ')}.`,
      );
    const worker = lifetime.stack.add(
      (await import('../../services/worker/worker.ts')).startWorker(context, role),
    );
    lifetime.on('hurry', () => worker.interrupt());
  },

  async 'hwlab-agent-mgr'(context, { stack }) {
    stack.add((await import('../../services/hwlab-agent-mgr/manager.ts')).startHwlabManager(context));
  },

  async 'hwlab-agent-worker'(context, { stack }) {
    const { startHwlabWorker } = await import('../../services/hwlab-agent-worker/session-worker.ts');
    stack.add(await startHwlabWorker(context));
  },
};

export function serve(service: (typeof SERVICES)[number], flags: FleetFlags): Promise<void> {
  const settings = loadSettings(flags);
  const paths = findPaths(flags);
  const log = createLog(settings.logLevel).child({ service: flags.role ?? service });
  const { redisUrl } = settings;
  if (!redisUrl)
    throw new RouseError(
      'invalid',
      `Services meet in Redis, so REDIS_URL must be set. 'rouse up' needs none.`,
    );
  return Lifetime.run(log, async (lifetime) => {
    const { stack } = lifetime;
    const liveMap = stack.add(new LiveAgentMap(paths.mapFile, log));
    await RedisConnection.probe(redisUrl, settings.project);
    if (service === 'ledger') makeHiddenDir(paths.stateDir);
    const connection = stack.add(
      await RedisConnection.connect(redisUrl, projectName(settings, paths.stateDir), log),
    );
    const { transport } = stack.add(await redisTransport(connection));
    await STARTERS[service]({ connection, transport, liveMap, settings, log }, lifetime, paths, flags);
    if (settings.healthFile) stack.add(showHealth(settings.healthFile, connection, log));
    log.info(`Started ${flags.role ?? service} in the project ${connection.project}`);
    await lifetime.stopped();
  });
}
