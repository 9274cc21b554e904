import type { Notification } from './notification.ts';

/** Resolves once the receiver has taken the message. It gives up when the signal aborts. */
export type Send = (notification: Notification, signal: AbortSignal) => Promise<void>;

export class DeliveryError extends Error {
  constructor(
    message: string,
    /** How long the receiver has asked to be left alone. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

/** The receiver says that the fault lies in the message. No other failure ever makes Rouse give up an event. */
export class Refusal extends DeliveryError {}
