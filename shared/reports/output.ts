// Pages of a run's raw output and of its transcript, whether it is live or sealed.
import { CHECK_LOG, isLive, type Run } from '../domain/run.ts';
import { isModel } from '../domain/runner-kinds.ts';
import type { LogPage, TranscriptEvent, TranscriptPage } from '../domain/schemas/transcript.ts';
import { segmentsOf, type LogName } from '../store/logs.ts';
import type { Store } from '../store/store.ts';
import { tryJson } from '../support/text.ts';
import type { Output } from './schemas.ts';

/** More than the longest line of a transcript. */
const PAGE_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
const CHECK_CHARACTERS = 20_000;

/** The page that starts at `from`, or the one that ends at `before`. A `before` past the end gives the last page. */
export interface PageRequest {
  from?: number;
  before?: number;
}

/** Whether a page may start at this byte: at a line of a transcript, and at a character of the output. */
function isBoundary(log: LogName, bytes: Buffer, at: number): boolean {
  return log === 'transcript' ? bytes[at - 1] === NEWLINE : ((bytes[at] ?? 0) & 0xc0) !== 0x80;
}

function pageOf(
  { logs }: Store,
  run: Run,
  log: LogName,
  { from = 0, before }: PageRequest,
): LogPage & { text?: string } {
  const size = logs.size(run, log);
  const start =
    before === undefined ? Math.min(from, size) : Math.max(Math.min(before, size) - PAGE_BYTES, 0);
  const end = Math.min(before ?? start + PAGE_BYTES, size);
  // One byte more, which tells whether the page ends inside a character.
  const bytes = logs.read(run, log, start, Math.min(end + 1, size));
  if (!bytes) return { start: 0, next: size, more: false, done: true };
  let [first, last] = [0, end - start];
  if (before !== undefined && start > 0) while (first < last && !isBoundary(log, bytes, first)) first++;
  if (end < size) while (last > first && !isBoundary(log, bytes, last)) last--;
  const more = start + last < size;
  const text = bytes.toString('utf8', first, last);
  return { text, start: start + first, next: start + last, more, done: !more && !isLive(run) };
}

export function outputOf(store: Store, runId: string, request: PageRequest = {}): Output {
  return store.db.snapshot(() => {
    const { text = '[This output has been pruned.]\n', ...page } = pageOf(
      store,
      store.runs.require(runId),
      'output',
      request,
    );
    return { text, ...page };
  });
}

function isEvent(value: unknown): value is TranscriptEvent {
  return typeof value === 'object' && value !== null && 'type' in value;
}

/** A check that printed nothing is left out. */
function checkOf({ evidence }: Store, { artifacts }: Run): TranscriptEvent[] {
  const log = artifacts.findLast(({ name }) => name === CHECK_LOG);
  const text = (log && evidence.bytes(log.sha256)?.toString()) ?? '';
  const cut = text.length > CHECK_CHARACTERS ? `[The start is in ${CHECK_LOG}, in the evidence.]\n` : '';
  return text.trim() === '' ? [] : [{ type: 'check', text: cut + text.slice(-CHECK_CHARACTERS) }];
}

/**
 * A plain program has no log of events, and nor has a run of release 0.1.0, so their transcript is their output.
 * The last page waits for submitted work to leave the merge queue, and ends with its check.
 */
export function transcriptOf(store: Store, runId: string, request: PageRequest = {}): TranscriptPage {
  return store.db.snapshot(() => {
    const run = store.runs.require(runId);
    const hasEvents = isModel(run) && (isLive(run) || segmentsOf(run, 'transcript').length > 0);
    const { text, ...page } = pageOf(store, run, hasEvents ? 'transcript' : 'output', request);
    if (text === undefined)
      return { ...page, events: [{ type: 'warning', text: 'This transcript has been pruned.' }] };
    const printed: TranscriptEvent[] = text ? [{ type: 'output', text }] : [];
    const events = hasEvents ? text.split('\n').map(tryJson).filter(isEvent) : printed;
    const done = page.done && run.outcome !== 'submitted';
    return { ...page, done, events: done ? [...events, ...checkOf(store, run)] : events };
  });
}
