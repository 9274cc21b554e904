import { z } from 'zod';
import type { Meter, Tally } from './meter.ts';
import { tokenCount } from './reply.ts';

const CHARACTERS_PER_TOKEN = 4;
/** A guess at an agent's own instructions and tools, which it does not show. */
const UNSEEN_TOKENS = 8000;

/** Not part of the stable protocol, but Gemini and OpenCode both send it. */
const turnUsage = z.object({
  usage: z.object({
    totalTokens: z.number().positive(),
    outputTokens: tokenCount,
    thoughtTokens: tokenCount,
    cachedReadTokens: tokenCount,
    cachedWriteTokens: tokenCount,
  }),
});

/**
 * Meters an ACP agent, which reports little before a turn ends. Until then each request is estimated: it reads
 * the whole conversation, of which the part that the request before it read is cached.
 */
export class AcpUsage {
  model: string | undefined;
  /** The size of the conversation in tokens, and how much of it the last request read. */
  #context = UNSEEN_TOKENS;
  #cached = 0;
  #reportedContext = 0;
  /** This run's requests. Those of the turn in hand start at `#turnStart`. */
  readonly #requests: Tally[] = [];
  #turnStart = 0;
  #answering = false;
  /** The agent's own figure for this run's cost, and how many of the requests it covers. */
  #paid: { dollars?: number; requests: number } = { requests: 0 };

  /** `paidBefore` is what earlier runs of the conversation cost. */
  constructor(
    private readonly meter: Meter,
    private readonly paidBefore: number,
  ) {}

  /** Text that the model will read: a prompt, a tool's result, or replayed history. */
  input(text: string): void {
    this.#context += text.length / CHARACTERS_PER_TOKEN;
    this.#answering = false;
  }

  /** Text that the model wrote. */
  output(text: string): void {
    if (!this.#answering) {
      const cacheRead = Math.min(this.#cached, this.#context);
      this.#requests.push({ input: this.#context - cacheRead, cacheRead, estimated: true });
      [this.#cached, this.#answering] = [this.#context, true];
    }
    const tokens = text.length / CHARACTERS_PER_TOKEN;
    const last = this.#requests.length - 1;
    this.#requests[last] = { ...this.#requests[last], output: (this.#requests[last]?.output ?? 0) + tokens };
    this.#context += tokens;
    this.#count(last);
  }

  /** The agent's own figures: the size of its context, and the cost of the whole conversation. */
  reported(used: number, dollars?: number): void {
    if (used > 0) this.#context = this.#reportedContext = used;
    // A model without a price is reported as free.
    if (!dollars) return;
    const covered = this.#paid.requests;
    this.#paid = { dollars: Math.max(0, dollars - this.paidBefore), requests: this.#requests.length };
    for (let index = covered; index < this.#requests.length; index++) this.#count(index);
    this.meter.count('cost', { dollars: this.#paid.dollars });
  }

  endTurn(response: unknown): void {
    const usage = turnUsage.safeParse(response).data?.usage;
    const [start, end] = [this.#turnStart, this.#requests.length];
    const output = usage ? usage.outputTokens + usage.thoughtTokens : 0;
    // Some agents report only a turn's last request, which then is no larger than the context.
    if (usage && (end - start <= 1 || usage.totalTokens - output > this.#reportedContext)) {
      const { totalTokens, cachedReadTokens: cacheRead, cachedWriteTokens: cacheWrite } = usage;
      this.#requests.fill({}, start);
      this.#requests[start] = {
        input: totalTokens - output - cacheRead - cacheWrite,
        cacheRead,
        cacheWrite,
        output,
      };
      // The estimates go first, so that the sum is never too high.
      for (let index = this.#requests.length - 1; index >= start; index--) this.#count(index);
    }
    [this.#turnStart, this.#answering] = [this.#requests.length, false];
  }

  /** A request is priced from the table until the agent's own cost covers it. */
  #count(index: number): void {
    const model = index < this.#paid.requests ? undefined : this.model;
    this.meter.count(`request ${index}`, { ...this.#requests[index], model });
  }
}
