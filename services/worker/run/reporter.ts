import { traceEvent, type TraceEvent } from '../../../shared/domain/run.ts';
import type { Upload } from '../../../shared/domain/schemas/runs.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf } from '../../../shared/support/errors.ts';
import type { Masker } from '../process/mask.ts';
import { Tail } from '../process/tail.ts';

/** So much of the output's start is kept, and as much of its end. */
const HALF_OF_OUTPUT = 512 * 1024;
const FLUSH_MS = 200;
export const UPLOAD_BYTES = 4 * 2 ** 20;

/** Sends a run's trace, output and files to the ledger service, in order, with secrets masked. */
export class Reporter {
  #events: TraceEvent[] = [];
  #output = '';
  #uploads: Upload[] = [];
  #uploadBytes = 0;
  #room = HALF_OF_OUTPUT;
  readonly #overflow = new Tail(HALF_OF_OUTPUT);
  #sequence = 0;
  #last: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: Client,
    private readonly runId: string,
    private readonly lease: Lease,
    readonly masker: Masker,
  ) {}

  trace(message: string): void {
    this.#events.push(traceEvent('trace', this.masker.text(message)));
    this.#flushSoon();
  }

  /** The text is masked already, since only its stream can mask a secret that spans two chunks. */
  output(text: string): void {
    const kept = text.slice(0, this.#room);
    this.#room -= kept.length;
    this.#output += kept;
    if (kept.length < text.length) this.#overflow.add(text.slice(kept.length));
    if (kept) this.#flushSoon();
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
      output: this.#output,
      uploads: this.#uploads,
    };
    [this.#events, this.#output, this.#uploads, this.#uploadBytes] = [[], '', [], 0];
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

  /** The last flush, which also sends the end of a long output. */
  close(): Promise<void> {
    this.#output += this.#endOfOutput();
    return this.flush();
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref();
  }

  #endOfOutput(): string {
    const end = this.#overflow.text();
    const cut = this.#overflow.total - end.length;
    return cut > 0 ? `\n[... Rouse cut ${cut} characters of output here ...]\n${end}` : end;
  }
}

export function uploadOf(masker: Masker, name: string, bytes: Buffer, executable?: boolean): Upload {
  return { name: masker.text(name), base64: masker.bytes(bytes).toString('base64'), executable };
}
