/** bd's own limit. */
export const MAX_TITLE_BYTES = 500;
export const MAX_TEXT_BYTES = 4 * 2 ** 20;
/** Close reasons and memories reach bd as arguments. */
export const MAX_REASON_BYTES = 60_000;
export const MAX_LABEL_BYTES = 255;
/** A note for an agent is never cut, so it has to fit in a prompt beside others. */
export const MAX_NOTE_BYTES = 16_384;
/** How often the active watcher says that it is there. */
export const WATCHER_BEAT_MS = 2000;
