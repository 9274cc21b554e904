// Codex runs as `codex app-server`, because `codex exec` takes no input during a turn and counts tokens only after it.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { grantsOf } from '../../../shared/config/grants.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { tryJson } from '../../../shared/support/text.ts';
import type { Exit } from '../process/program.ts';
import { CodexDenials } from './codex-denials.ts';
import { serverArguments } from './codex-settings.ts';
import { endOf, notification, startOf, type Notification, type TurnError } from './codex-stream.ts';
import { failed, reported, unanswered } from './failure.ts';
import { cwdOf } from './folders.ts';
import type { Channel, Conversation, Note, Reading, RunSpec, Runner } from './runner.ts';

const envelope = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
const threadSchema = z.object({
  thread: z.object({ id: z.string(), path: z.string().nullish() }),
  model: z.string().optional(),
});

const inputOf = (text: string): object[] => [{ type: 'text', text }];

function failureOf({ message, codexErrorInfo: info, additionalDetails }: TurnError): Failure {
  const [code, detail] = typeof info === 'string' ? [info] : (Object.entries(info ?? {})[0] ?? []);
  const status = detail?.httpStatusCode;
  // These codes also wrap a plain refusal of the request, which the status tells apart.
  return reported(
    'codex',
    [message, additionalDetails].filter(Boolean).join(': '),
    status ? { status } : { code },
  );
}

class CodexConversation implements Conversation {
  readonly #awaited = new Map<string | number, (reply: z.infer<typeof envelope>) => void>();
  /** Notes that the agent has not yet got, by the id of their message. */
  readonly #notes = new Map<string, Note>();
  readonly #turns = new Set<string>();
  readonly #denials: CodexDenials;
  #requests = 0;
  #thread: z.infer<typeof threadSchema> | undefined;
  #turnId: string | undefined;
  #text = '';
  #ending: Omit<Reading, 'text'> | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly spec: RunSpec,
  ) {
    this.#denials = new CodexDenials(channel);
    this.#begin().catch((error: unknown) => this.#fail(error));
  }

  tell(note: Note): void {
    const id = randomUUID();
    this.#notes.set(id, note);
    if (this.#turnId) this.#steer(id, note);
  }

  read(line: string): 'fragment' | undefined {
    const json = tryJson(line);
    const message = envelope.safeParse(json).data ?? {};
    const { id, method } = message;
    if (method && /delta$|patchUpdated$/i.test(method)) return 'fragment';
    if (id === undefined) this.#notified(notification.safeParse(json).data);
    else if (method) {
      this.channel.emit({ type: 'denial', id: String(id), name: method, text: 'Nobody is there to answer.' });
      this.channel.send({ id, error: { code: -32601, message: 'Nobody is there to answer.' } });
    } else this.#awaited.get(id)?.(message);
    return undefined;
  }

  end(exit: Exit): Reading {
    this.#denials.look();
    return { text: this.#text, ...(this.#ending ?? { failure: unanswered('codex', exit) }) };
  }

  #request(method: string, params: object): Promise<unknown> {
    const id = ++this.#requests;
    this.channel.send({ id, method, params });
    return new Promise((resolve, reject) =>
      this.#awaited.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result),
      ),
    );
  }

  async #begin(): Promise<void> {
    const { env, resume } = this.spec;
    const cwd = cwdOf(this.spec);
    await this.#request('initialize', { clientInfo: { name: 'rouse', version: manifest.version } });
    this.channel.send({ method: 'initialized' });
    // Unlike `codex exec`, the server does not read this variable.
    if (env.CODEX_API_KEY)
      await this.#request('account/login/start', { type: 'apiKey', apiKey: env.CODEX_API_KEY });
    const opened = resume
      ? await this.#request('thread/resume', { threadId: resume.id, cwd, excludeTurns: true }).catch(
          () => undefined,
        )
      : await this.#request('thread/start', { cwd });
    if (!opened) return this.#finish({ cannotResume: true });
    this.#thread = threadSchema.parse(opened);
    // Inside Rouse's sandbox Codex has none of its own, and a path that it names is not to be trusted.
    if (this.#thread.thread.path && !grantsOf(this.spec.agent))
      this.#denials.follow(this.#thread.thread.path);
    this.channel.save({ id: this.#thread.thread.id });
    await this.#request('turn/start', {
      threadId: this.#thread.thread.id,
      input: inputOf(this.channel.prompt),
    });
  }

  /** It is refused if the turn has just ended, and the note then starts the next turn. */
  #steer(clientUserMessageId: string, { text }: Note): void {
    const params = { threadId: this.#thread?.thread.id, expectedTurnId: this.#turnId, clientUserMessageId };
    this.#request('turn/steer', { ...params, input: inputOf(text) }).catch(() => undefined);
  }

  #notified(event: Notification | undefined): void {
    // Subagents have threads of their own.
    const isMain = event?.params.threadId === this.#thread?.thread.id;
    switch (event?.method) {
      case 'item/started':
      case 'item/completed': {
        const { item } = event.params;
        this.#notes.get(item.clientId ?? '')?.delivered();
        this.#notes.delete(item.clientId ?? '');
        const happened = event.method === 'item/started' ? startOf(item) : endOf(item);
        if (happened?.type === 'tool_call') this.#denials.shown.add(happened.id);
        if (happened?.type === 'message' && isMain) this.#text = happened.text;
        return happened && this.channel.emit(happened);
      }
      case 'thread/tokenUsage/updated': {
        const {
          threadId,
          turnId,
          tokenUsage: { last, total },
        } = event.params;
        this.#denials.look();
        // A resumed thread first repeats what its last turn used.
        if (isMain && !this.#turns.has(turnId)) return;
        return this.channel.meter.count(`${threadId} ${total.totalTokens}`, {
          model: this.#thread?.model,
          input: last.inputTokens - last.cachedInputTokens - last.cacheWriteInputTokens,
          cacheRead: last.cachedInputTokens,
          cacheWrite: last.cacheWriteInputTokens,
          output: last.outputTokens,
        });
      }
      case 'error':
        return this.channel.emit({ type: 'warning', text: failureOf(event.params.error).message });
      case 'turn/started':
        return isMain ? this.#turnStarted(event.params.turn.id) : undefined;
      case 'turn/completed':
        return isMain ? this.#turnEnded(event.params.turn.status, event.params.turn.error) : undefined;
      case undefined:
    }
  }

  #turnStarted(id: string): void {
    // A later turn was started by the first of the notes.
    const waiting = [...this.#notes].slice(this.#turns.size > 0 ? 1 : 0);
    this.#turns.add((this.#turnId = id));
    for (const [noteId, note] of waiting) this.#steer(noteId, note);
  }

  #turnEnded(status: string, error?: TurnError | null): void {
    this.#turnId = undefined;
    if (status !== 'completed')
      return this.#finish({ failure: error ? failureOf(error) : failed(`codex: the turn was ${status}`) });
    const [next] = this.#notes;
    if (!next) return this.#finish({});
    const params = {
      threadId: this.#thread?.thread.id,
      clientUserMessageId: next[0],
      input: inputOf(next[1].text),
    };
    this.#request('turn/start', params).catch((error: unknown) => this.#fail(error));
  }

  #fail(error: unknown): void {
    this.#finish({ failure: reported('codex', messageOf(error)) });
  }

  #finish(ending: Omit<Reading, 'text'>): void {
    this.#ending ??= ending;
    this.channel.close();
  }
}

export const codex: Runner = {
  launch: (spec) => ({ command: ['codex', 'app-server', ...serverArguments(spec)] }),

  open: (channel, spec) => new CodexConversation(channel, spec),
};
