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

/** The receiver read the message and failed on it, so the fault may lie in this message alone. */
export class Refusal extends DeliveryError {}
