import type { Line } from '../desk/line.ts';
import type { Hub } from '../redis/hub.ts';
import type { Settings } from '../settings/settings.ts';
import type { Log } from '../support/log.ts';
import type { Roster } from '../team/roster.ts';

/** What every service is started with. */
export interface ServiceContext {
  hub: Hub;
  /** To the desk: direct under `rouse up`, otherwise through Redis. */
  line: Line;
  roster: Roster;
  settings: Settings;
  log: Log;
}
