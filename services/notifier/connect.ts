import type { Receiver } from '../../shared/config/notify-fields.ts';
import { SECOND } from '../../shared/support/time.ts';
import { runnerFor } from './command.ts';
import { DeliveryError, type Send } from './delivery.ts';

/** A way to send to the receiver, within its timeout. It throws if a variable or a program is missing. */
export async function connectTo(receiver: Receiver): Promise<Send> {
  const { command, mapDir, timeoutSeconds } = receiver;
  // The HTTP client is large, and most fleets never need it.
  const send = command ? runnerFor(command, mapDir) : (await import('./post.ts')).posterFor(receiver);

  return async (notification, stopping) => {
    const attempt = new AbortController();
    const giveUp = (why: string) => (): void => attempt.abort(new DeliveryError(why));
    const onStop = giveUp('It had not answered when Rouse stopped.');
    const timer = setTimeout(
      giveUp(`It did not answer within ${timeoutSeconds} s.`),
      timeoutSeconds * SECOND,
    );
    stopping.addEventListener('abort', onStop);
    try {
      await send(notification, attempt.signal);
    } catch (error) {
      attempt.signal.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(timer);
      stopping.removeEventListener('abort', onStop);
    }
  };
}
