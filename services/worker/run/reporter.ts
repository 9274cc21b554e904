import { traceEvent, type Run, type TraceEvent } from '../../../shared/domain/run.ts';
import type { Upload } from '../../../shared/domain/schemas/runs.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf } from '../../../shared/support/errors.ts';
import { iso } from '../../../shared/support/time.ts';
import type { Masker } from '../process/mask.ts';
import { LogBuffer } from './log-buffer.ts';

const FLUSH_MS = 200;
const FLUSH_CHARACTERS = 2 ** 20;
/** Of one event's text, so much of the start is kept, and as much of the end. The raw output has the rest. */
const HALF_OF_EVENT = 10_000;
const MAX_NAME = 200;
export const UPLOAD_BYTES = 4 * 2 ** 20;

const cutMark = (cut: number): string => `[... Rouse cut ${cut} characters here ...]`;
const lineOf = (event: TranscriptEvent): string => `${JSON.stringify({ at: iso(), ...event })}\n`;

function bounded(event: TranscriptEvent): TranscriptEvent {
  if (event.type === 'usage') return event;
  const { text } = event;
  const cut = text.length - 2 * HALF_OF_EVENT;
  return {
    ...event,
    ...('id' in event && { id: event.id.slice(0, MAX_NAME) }),
    ...('name' in event && { name: event.name.slice(0, MAX_NAME) }),
    text: cut > 0 ? `${text.slice(0, HALF_OF_EVENT)}\n${cutMark(cut)}\n${text.slice(-HALF_OF_EVENT)}` : text,
  };
}

/** What the ledger service should know of the agent even if this worker dies. */
type AgentState = Pick<Run, 'usage' | 'conversation' | 'toolCalls'>;

/** Sends a run's trace, logs and files to the ledger service, in order, with secrets masked. */
export class Reporter {
  #events: TraceEvent[] = [];
  readonly #output = new LogBuffer((cut) => `\n${cutMark(cut)}\n`, true);
  readonly #transcript = new LogBuffer((cut) => lineOf({ type: 'warning', text: cutMark(cut) }), false);
  #hasTranscript = false;
  #agent: AgentState = {};
  #uploads: Upload[] = [];
  #uploadBytes = 0;
  #sequence = 0;
  #last: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly client: Client,
    private readonly runId: string,
    private readonly lease: Lease,
    readonly masker: Masker,
  ) {}

  /** Call it for a model's run. Any other has only its output. */
  keepTranscript(): void {
    this.#hasTranscript = true;
  }

  trace(message: string): void {
    this.#events.push(traceEvent('trace', this.masker.text(message)));
    void this.#flushSoon();
  }

  /**
   * What a plain program printed. The text is masked already, since only its stream can mask a secret that
   * spans two chunks. If a promise is returned, the program should be made to wait for it.
   */
  output(text: string): Promise<void> | undefined {
    if (this.#hasTranscript)
      for (let at = 0; at < text.length; at += 2 * HALF_OF_EVENT)
        this.#transcript.add(lineOf({ type: 'output', text: text.slice(at, at + 2 * HALF_OF_EVENT) }));
    return this.rawOutput(text);
  }

  /** Like `output`, for what the transcript shows in its own words. */
  rawOutput(text: string): Promise<void> | undefined {
    this.#output.add(text);
    return this.#flushSoon();
  }

  event(event: TranscriptEvent): void {
    if (!this.#hasTranscript) return;
    this.#transcript.add(lineOf(bounded('text' in event ? { ...event, ...this.#masked(event) } : event)));
    void this.#flushSoon();
  }

  agentState(state: AgentState): void {
    Object.assign(this.#agent, state);
    void this.#flushSoon();
  }

  async upload(name: string, bytes: Buffer, executable = false): Promise<void> {
    this.#uploads.push(uploadOf(this.masker, name, bytes, executable));
    this.#uploadBytes += bytes.length;
    if (this.#uploadBytes > UPLOAD_BYTES) await this.flush();
  }

  /** Resolves once the ledger service has all that was given so far. Only a live run gets an answer, which renews its lease. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const addition = {
      runId: this.runId,
      sequence: ++this.#sequence,
      events: this.#events,
      output: this.#output.take(),
      transcript: this.#transcript.take(),
      agent: this.#agent,
      uploads: this.#uploads,
    };
    [this.#events, this.#agent, this.#uploads, this.#uploadBytes] = [[], {}, [], 0];
    const sent = this.#last.then(async () => {
      const sentAt = performance.now();
      await this.client.appendToRun(addition);
      this.lease.renewed(sentAt);
    });
    // After one addition is lost none may follow, or the evidence would have a gap.
    this.#last = sent;
    sent.catch((error: unknown) => this.lease.stop(codeOf(error) === 'superseded' ? 'superseded' : 'lapsed'));
    return sent;
  }

  #masked(event: { text: string; name?: string }): { text: string; name?: string } {
    const { text, name } = event;
    return { text: this.masker.text(text), ...(name !== undefined && { name: this.masker.text(name) }) };
  }

  #flushSoon(): Promise<void> | undefined {
    if (this.#output.size + this.#transcript.size >= FLUSH_CHARACTERS)
      return this.flush().catch(() => undefined);
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref();
    return undefined;
  }
}

export function uploadOf(masker: Masker, name: string, bytes: Buffer, executable?: boolean): Upload {
  return { name: masker.text(name), base64: masker.bytes(bytes).toString('base64'), executable };
}
