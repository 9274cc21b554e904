import { codeOf, messageOf, RouseError } from '../../shared/support/errors.ts';
import { throttledWarning, type Log } from '../../shared/support/log.ts';
import { loop, type Service } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import { keepReserve } from './evidence/reserve.ts';
import type { WritableStore } from './writable-store.ts';

/**
 * Looks after the state directory of a long-running process. Once it is lost every claim and close is refused
 * anyway; `onLost` is for stopping the agents, whose work could no longer be recorded.
 */
export function guardStateDir(store: WritableStore, log: Log, onLost: (error: RouseError) => void): Service {
  const warn = throttledWarning(log);
  const look = async (): Promise<void> => {
    store.db.requireInPlace();
    await keepReserve(store.stateDir);
  };
  return loop(
    () => SECOND,
    look,
    (error) => {
      if (codeOf(error) !== 'conflict') return warn(messageOf(error));
      const advice = `Work has stopped, since it would leave no evidence. Restore a backup, or start again without one; 'rouse list --state claimed' shows the beads that were cut short.`;
      onLost(new RouseError('conflict', `${messageOf(error)} ${advice}`));
    },
  );
}
