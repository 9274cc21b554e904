import type { News, Seen } from '../../../shared/domain/schemas/conversation.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { SharedBudget } from '../../../shared/protocol/operations/conversation.ts';
import { SECOND, sleep } from '../../../shared/support/time.ts';
import type { LiveConversation } from './live-conversation.ts';
import { newsText, noteFor } from './prompt.ts';

const POLL_MS = SECOND;

export interface CourierOptions {
  client: Client;
  runId: string;
  beadId: string;
  conversation(): LiveConversation | undefined;
  onBudgets(budgets: SharedBudget[]): void;
  onDelivered(text: string): void;
}

/**
 * Carries people's notes and the state of shared budgets to a live run. A note that it fails to deliver
 * stays unseen in the ledger service, which then lets nothing land.
 */
export class Courier {
  readonly #over = new AbortController();
  #started = false;
  #sent: Seen | undefined;
  #recording: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: CourierOptions) {}

  start(): void {
    if (!this.#started) void this.#poll();
    this.#started = true;
  }

  /** For a new conversation: what was sent to the last one and not delivered is sent again. */
  resend(): void {
    this.#sent = undefined;
  }

  /** Resolves once the ledger service knows of every note that the agent has got. */
  async recorded(): Promise<void> {
    await this.#recording;
  }

  async stop(): Promise<void> {
    this.#over.abort();
    await this.recorded();
  }

  async #poll(): Promise<void> {
    const { client, runId } = this.options;
    for (const { signal } = this.#over; ; await sleep(POLL_MS, signal)) {
      const answer = signal.aborted
        ? undefined
        : await client.pollRun({ runId, after: this.#sent }).catch(() => undefined);
      if (signal.aborted) return;
      if (answer) this.options.onBudgets(answer.budgets);
      if (answer?.news && this.options.conversation()?.takesNotes) this.#deliver(answer.news);
    }
  }

  #deliver(news: News): void {
    const { client, runId, beadId } = this.options;
    const { seen } = news;
    this.#sent = { comments: seen.comments, texts: { ...this.#sent?.texts, ...seen.texts } };
    this.options.conversation()?.tell({
      text: noteFor(beadId, news),
      delivered: () => {
        this.options.onDelivered(newsText(news));
        this.#recording = this.#recording.then(() => client.markSeen({ runId, seen })).catch(() => undefined);
      },
    });
  }
}
