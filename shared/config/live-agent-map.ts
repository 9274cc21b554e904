import { EventEmitter } from 'node:events';
import { unwatchFile, watchFile } from 'node:fs';
import { messageOf } from '../support/errors.ts';
import type { Log } from '../support/log.ts';
import type { Service } from '../support/loop.ts';
import type { AgentMap } from './agent-map.ts';
import { loadAgentMap } from './map-file.ts';

/** The agent map of a running service. It follows the map's file, and keeps the last good map. */
export class LiveAgentMap extends EventEmitter<{ change: [] }> implements Service {
  current: AgentMap;

  constructor(
    private readonly file: string,
    private readonly log: Log,
  ) {
    super();
    this.setMaxListeners(0);
    this.current = loadAgentMap(file);
    // Polled, since events do not cross bind mounts or survive an editor's rename.
    watchFile(file, { interval: 1000, persistent: false }, this.#reload);
  }

  stop(): Promise<void> {
    unwatchFile(this.file, this.#reload);
    return Promise.resolve();
  }

  readonly #reload = (): void => {
    try {
      this.current = loadAgentMap(this.file);
    } catch (error) {
      this.log.error(`${messageOf(error)}. Keeping the last good map.`);
      return;
    }
    this.log.info('Loaded the changed agent map');
    this.emit('change');
  };
}

/** Keeps one service running for each of some roles, as the map changes. */
export function followRoles(
  liveMap: LiveAgentMap,
  rolesOf: (current: AgentMap) => string[],
  start: (role: string) => Service,
): Service {
  const running = new Map<string, Service>();
  const leaving: Promise<void>[] = [];
  const keep = (roles: string[]): void => {
    for (const [role, service] of running) {
      if (roles.includes(role)) continue;
      leaving.push(service.stop());
      running.delete(role);
    }
    for (const role of roles) if (!running.has(role)) running.set(role, start(role));
  };
  const follow = (): void => keep(rolesOf(liveMap.current));
  follow();
  liveMap.on('change', follow);
  return {
    async stop() {
      liveMap.off('change', follow);
      keep([]);
      await Promise.all(leaving);
    },
  };
}
