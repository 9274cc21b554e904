import { userInfo } from 'node:os';
import { setting } from '../shared/config/paths.ts';

export function namedActor(): string | undefined {
  return setting('BD_ACTOR') ?? setting('BEADS_ACTOR');
}

export function currentActor(): string {
  return namedActor() ?? setting('USER') ?? userInfo().username;
}
