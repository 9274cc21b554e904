// Any program that speaks the Agent Client Protocol on its stdin and stdout.
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type * as Acp from '@agentclientprotocol/sdk';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import type { Failure } from '../../../shared/domain/failure.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { withTimeout } from '../../../shared/support/loop.ts';
import { MINUTE } from '../../../shared/support/time.ts';
import type { Exit } from '../process/program.ts';
import { acpProgram } from './acp-programs.ts';
import { AcpTranscript } from './acp-transcript.ts';
import { AcpUsage } from './acp-usage.ts';
import { failed, paused, reported, unanswered } from './failure.ts';
import { cwdOf } from './folders.ts';
import { inputText, listOf, parseAs } from './reply.ts';
import type { Channel, Conversation, Note, Reading, RunSpec, Runner } from './runner.ts';

/** Tools of other kinds include the user's MCP servers, which can act far outside the run. */
const ALLOWED_KINDS = ['read', 'edit', 'delete', 'move', 'search', 'execute', 'think', 'fetch'];
/** A program that waits for someone to log in, or does not speak the protocol, would otherwise hold its slot for the whole run. */
const OPENING_MS = 2 * MINUTE;
const AUTH_REQUIRED = -32000;

const rpcMessage = z.looseObject({ jsonrpc: z.literal('2.0') });
const chunk = z.object({
  params: z.object({ update: z.object({ sessionUpdate: z.string().endsWith('_chunk') }) }),
});
const sessionModel = z.object({
  configOptions: listOf(z.object({ category: z.literal('model'), currentValue: z.string() })),
  models: z.object({ currentModelId: z.string() }).optional().catch(undefined),
});
const requestError = z.object({ code: z.number(), data: z.unknown().optional() });

function failureOf(program: string, error: unknown): Failure {
  const { code, data } = requestError.safeParse(error).data ?? {};
  const message = [messageOf(error), inputText(data).replaceAll('\n', ', ')].filter(Boolean).join('; ');
  // Gemini puts the API's HTTP status in `code`.
  const status =
    code === AUTH_REQUIRED ? 401 : code !== undefined && code > 0 && code !== 500 ? code : undefined;
  const failure = reported(program, message, { status });
  // These may be an outage or a bad request: Gemini gives 500 for any error without a status, and OpenCode gives
  // no status at all. So the role pauses, but the run counts towards its bead's limit.
  return !failure.pause && (code === 500 || /\bAPIError\b/.test(message)) ? paused(failure.message) : failure;
}

class AcpConversation implements Conversation {
  readonly #name: string;
  readonly #usage: AcpUsage;
  readonly #transcript: AcpTranscript;
  readonly #notes: Note[] = [];
  #incoming: ReadableStreamDefaultController<Acp.AnyMessage> | undefined;
  /** Set while the agent works on a prompt. Updates at other times replay its history. */
  #turn: { cancel(): void; cancelled?: true } | undefined;
  #sessionId: string | undefined;
  #ending: Omit<Reading, 'text'> | undefined;
  #exited = false;
  readonly #over: Promise<void>;

  constructor(
    private readonly channel: Channel,
    private readonly spec: RunSpec,
  ) {
    this.#name = basename(spec.agent.command?.[0] ?? 'acp');
    this.#usage = new AcpUsage(channel.meter, spec.resume?.dollars ?? 0);
    this.#transcript = new AcpTranscript((event) => channel.emit(event), this.#usage);
    this.#over = this.#connect()
      .catch((error: unknown) => (this.#exited ? undefined : { failure: this.#failure(error) }))
      .then((ending) => {
        this.#ending = ending;
        channel.close();
      });
  }

  tell(note: Note): void {
    this.#notes.push(note);
    this.#interruptForNotes();
  }

  read(line: string): 'fragment' | undefined {
    const message = parseAs(rpcMessage, line);
    if (message) this.#incoming?.enqueue(message as Acp.AnyMessage);
    return chunk.safeParse(message).success ? 'fragment' : undefined;
  }

  async end(exit: Exit): Promise<Reading> {
    // The SDK takes in the last lines first.
    await setImmediate();
    this.#exited = true;
    this.#incoming?.close();
    await this.#over;
    this.#transcript.flush();
    const dollars = (this.spec.resume?.dollars ?? 0) + (this.channel.meter.usage?.dollars ?? 0);
    if (this.#sessionId) this.channel.save({ id: this.#sessionId, dollars });
    return { text: this.#transcript.text, ...(this.#ending ?? { failure: unanswered(this.#name, exit) }) };
  }

  async #connect(): Promise<Omit<Reading, 'text'>> {
    const stream: Acp.Stream = {
      readable: new ReadableStream({
        start: (controller) => void (this.#incoming = controller),
        cancel: () => (this.#incoming = undefined),
      }),
      writable: new WritableStream({ write: (message) => this.channel.send(message) }),
    };
    const { client, PROTOCOL_VERSION } = await import('@agentclientprotocol/sdk');
    return client({ name: 'rouse' })
      .onNotification('session/update', ({ params }) => this.#updated(params.update))
      .onRequest('session/request_permission', ({ params }) => this.#decide(params))
      .connectWith(stream, async (agent) => {
        const sessionId = await withTimeout(OPENING_MS, this.#openSession(agent, PROTOCOL_VERSION));
        return sessionId === undefined ? { cannotResume: true } : this.#talk(agent, sessionId);
      });
  }

  /** A session that cannot be opened is no fault of the bead's, which the agent has not yet seen. */
  #failure(error: unknown): Failure {
    const failure = failureOf(this.#name, error);
    return failure.pause || this.#sessionId ? failure : paused(failure.message);
  }

  /** Undefined if the conversation that was to be resumed cannot be. */
  async #openSession(agent: Acp.ClientContext, protocolVersion: number): Promise<string | undefined> {
    const { agentCapabilities } = await agent.request<Acp.InitializeResponse>('initialize', {
      protocolVersion,
      clientInfo: { name: 'rouse', version: manifest.version },
      clientCapabilities: {},
    });
    const { resume } = this.spec;
    const place = { cwd: cwdOf(this.spec), mcpServers: [] };
    const session = resume
      ? agentCapabilities?.loadSession &&
        (await agent
          .request<Acp.LoadSessionResponse | null>('session/load', { ...place, sessionId: resume.id })
          .then(
            (loaded) => ({ ...loaded, sessionId: resume.id }),
            () => undefined,
          ))
      : await agent.request<Acp.NewSessionResponse>('session/new', place);
    if (!session) return undefined;
    const { configOptions, models } = sessionModel.parse(session);
    this.#usage.model = configOptions[0]?.currentValue ?? models?.currentModelId;
    this.#sessionId = session.sessionId;
    this.channel.save({ id: session.sessionId, dollars: resume?.dollars });
    return session.sessionId;
  }

  /** The protocol has no way to speak during a turn, so notes make up the next one. */
  async #talk(agent: Acp.ClientContext, sessionId: string): Promise<Omit<Reading, 'text'>> {
    for (let texts = [this.channel.prompt]; ; texts = []) {
      const notes = this.#notes.splice(0);
      for (const note of notes) note.delivered();
      const text = [...texts, ...notes.map((note) => note.text)].join('\n\n');
      this.#usage.input(text);
      const turn: { cancel(): void; cancelled?: true } = {
        cancel: () => void agent.notify('session/cancel', { sessionId }).catch(() => undefined),
      };
      // Updates that were sent before this point are history.
      await setImmediate();
      this.#turn = turn;
      const response = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      await setImmediate();
      this.#turn = undefined;
      this.#transcript.endTurn();
      this.#usage.endTurn(response);
      if (response.stopReason !== 'end_turn' && !turn.cancelled)
        return {
          failure: failed(`${this.#name} stopped before the end of its turn (${response.stopReason})`),
        };
      if (this.#notes.length === 0) return {};
    }
  }

  #updated(update: Acp.SessionUpdate): void {
    if (!this.#turn) {
      if (/_chunk$|^tool_call/.test(update.sessionUpdate)) this.#usage.input(JSON.stringify(update));
      return;
    }
    this.#transcript.update(update);
    this.#interruptForNotes();
  }

  #interruptForNotes(): void {
    const turn = this.#turn;
    if (!turn || turn.cancelled || this.#notes.length === 0 || !this.#transcript.isBetweenCalls) return;
    if (!acpProgram(this.spec).keepsCancelledTurn) return;
    turn.cancelled = true;
    turn.cancel();
  }

  #decide({ toolCall, options }: Acp.RequestPermissionRequest): Acp.RequestPermissionResponse {
    const call = this.#transcript.call({ ...toolCall, status: 'pending' });
    const allowed = ALLOWED_KINDS.includes(call.kind ?? 'other');
    const option = options.find(({ kind }) => kind === (allowed ? 'allow_once' : 'reject_once'));
    this.#transcript.decided(
      call,
      allowed && option
        ? undefined
        : "Rouse does not approve this kind of tool. The program's own settings can allow it.",
    );
    return {
      outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
    };
  }
}

export const acp: Runner = {
  launch: (spec) => ({
    command: [...(spec.agent.command ?? []), ...spec.agent.args],
    env: acpProgram(spec).env,
  }),

  // A session belongs to its folder: Gemini finds it only from there, and OpenCode would run its commands there.
  canResume: (spec, { cwd }) => cwdOf(spec) === cwd,

  open: (channel, spec) => new AcpConversation(channel, spec),
};
