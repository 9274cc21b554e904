import type { Roster } from './config/live-agent-map.ts';
import type { Settings } from './config/settings.ts';
import type { Line } from './protocol/client.ts';
import type { Hub } from './redis/connection.ts';
import type { Log } from './support/log.ts';

/** What every service is started with. */
export interface ServiceContext {
  hub: Hub;
  /** To the desk: direct under `rouse up`, otherwise through Redis. */
  line: Line;
  roster: Roster;
  settings: Settings;
  log: Log;
}
