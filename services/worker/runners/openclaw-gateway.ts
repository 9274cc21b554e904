import { z } from 'zod';
import { SECOND, sleep } from '../../../shared/support/time.ts';
import type { Exit } from '../process/program.ts';
import { messageSchema, record } from './openclaw-messages.ts';
import { readOpenClaw } from './openclaw-reply.ts';
import { listOf, parseAs } from './reply.ts';
import type { Channel, Conversation, Reading, RunSpec } from './runner.ts';

/** Each look starts a process, which takes most of a second. */
const LOOK_EVERY_MS = 4 * SECOND;
const MESSAGES_PER_LOOK = 200;

const historySchema = z.object({
  messages: listOf(
    z.looseObject({ __openclaw: z.object({ seq: z.number(), recordTimestampMs: z.number() }) }),
  ),
});

/** The gateway lower-cases a key, and puts the agent's id before it. */
export function sessionKey({ agent, runId, resume }: RunSpec): string {
  return resume?.id ?? `agent:${agent.agentId}:rouse-${runId}`.toLowerCase();
}

/** A turn in a gateway. Its command prints only the reply, so the transcript is read from the gateway's history. */
export class GatewayConversation implements Conversation {
  readonly #since = Date.now();
  readonly #over = new AbortController();
  readonly #following: Promise<void>;
  #lastSeen = 0;

  constructor(
    private readonly channel: Channel,
    private readonly spec: RunSpec,
  ) {
    channel.save({ id: sessionKey(spec) });
    this.#following = this.#follow();
  }

  read(): undefined {
    // The reply spans many lines, and is read whole at the end.
  }

  async end(exit: Exit): Promise<Reading> {
    this.#over.abort();
    await this.#following;
    await this.#look();
    return readOpenClaw(exit, exit.stdout, this.channel.meter);
  }

  async #follow(): Promise<void> {
    const { signal } = this.#over;
    for (await sleep(LOOK_EVERY_MS, signal); !signal.aborted; await sleep(LOOK_EVERY_MS, signal))
      await this.#look();
  }

  async #look(): Promise<void> {
    const params = JSON.stringify({ sessionKey: sessionKey(this.spec), limit: MESSAGES_PER_LOOK });
    const answer = await this.channel.query([
      'openclaw',
      'gateway',
      'call',
      'chat.history',
      '--json',
      '--params',
      params,
    ]);
    const unseen = (parseAs(historySchema, answer ?? '')?.messages ?? []).filter(
      // A resumed conversation also holds the messages of earlier runs.
      ({ __openclaw: { seq, recordTimestampMs } }) =>
        seq > this.#lastSeen && recordTimestampMs >= this.#since,
    );
    for (const entry of unseen) {
      this.#lastSeen = entry.__openclaw.seq;
      const message = messageSchema.safeParse(entry).data;
      if (message) record(this.channel, message);
    }
  }
}
