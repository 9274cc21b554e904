import type { LiveAgentMap } from './config/live-agent-map.ts';
import type { Settings } from './config/settings.ts';
import type { Transport } from './protocol/client.ts';
import type { RedisConnection } from './redis/connection.ts';
import type { Log } from './support/log.ts';

/** What every service is started with. */
export interface ServiceContext {
  connection: RedisConnection;
  /** To the ledger service: direct under `rouse up`, otherwise through Redis. */
  transport: Transport;
  liveMap: LiveAgentMap;
  settings: Settings;
  log: Log;
}
