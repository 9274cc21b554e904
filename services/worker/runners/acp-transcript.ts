import type { SessionUpdate, ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { AcpUsage } from './acp-usage.ts';
import { inputText } from './reply.ts';
import type { Channel } from './runner.ts';

/** Text is held until the agent moves on or pauses, so that it is shown, and masked, whole. */
const QUIET_MS = 2000;

type Call = ToolCallUpdate & { shown?: true; denied?: true };

function contentText(content: ToolCallContent): string {
  if (content.type === 'diff') return `${content.path}\n${content.newText}`;
  return content.type === 'content' && content.content.type === 'text' ? content.content.text : '';
}

/** Turns an ACP session's updates into transcript events, and tells the meter of their text. */
export class AcpTranscript {
  /** The agent's last message. */
  text = '';
  /** Tool calls that have not ended, with all that their updates have said. */
  readonly #calls = new Map<string, Call>();
  #chunks: { type: 'message' | 'thought'; text: string } | undefined;
  #hasCalled = false;
  #quiet: NodeJS.Timeout | undefined;

  constructor(
    private readonly emit: Channel['emit'],
    private readonly usage: AcpUsage,
  ) {}

  /** A call of this turn has ended, and no other is under way. */
  get isBetweenCalls(): boolean {
    return this.#hasCalled && this.#calls.size === 0;
  }

  update(update: SessionUpdate): void {
    const kind = update.sessionUpdate;
    if (kind === 'tool_call' || kind === 'tool_call_update') this.call(update);
    else if (kind === 'usage_update')
      this.usage.reported(update.used, update.cost?.currency === 'USD' ? update.cost.amount : undefined);
    else if (
      (kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') &&
      update.content.type === 'text'
    )
      this.#chunk(kind === 'agent_message_chunk' ? 'message' : 'thought', update.content.text);
  }

  /** Takes news of a tool call, and returns all that is known of it. */
  call(update: ToolCallUpdate): Call {
    this.flush();
    const { toolCallId: id } = update;
    const known = this.#calls.get(id);
    const call: Call = {
      ...known,
      ...update,
      kind: known?.kind ?? update.kind,
      title: update.title ?? known?.title,
    };
    this.#calls.set(id, call);
    // A pending call may not have its input yet.
    if (call.status !== 'pending') this.#show(call);
    if (call.status === 'completed' || call.status === 'failed') {
      this.#calls.delete(id);
      this.#hasCalled = true;
      const text = update.content?.map(contentText).join('\n') ?? inputText(update.rawOutput);
      this.usage.input(text);
      if (!call.denied) this.emit({ type: 'tool_result', id, failed: call.status === 'failed', text });
    }
    return call;
  }

  /** The agent asked for permission to make this call. */
  decided(call: Call, refusal?: string): void {
    this.#show(call);
    if (!refusal) return;
    call.denied = true;
    this.emit({ type: 'denial', id: call.toolCallId, name: call.title ?? 'Tool', text: refusal });
  }

  endTurn(): void {
    this.flush();
    this.#calls.clear();
    this.#hasCalled = false;
  }

  flush(): void {
    clearTimeout(this.#quiet);
    if (this.#chunks?.type === 'message') this.text = this.#chunks.text;
    if (this.#chunks) this.emit(this.#chunks);
    this.#chunks = undefined;
  }

  #show(call: Call): void {
    if (call.shown) return;
    call.shown = true;
    const text = inputText(call.rawInput) || (call.title ?? '');
    const kind = call.kind === 'execute' ? 'shell' : (call.kind ?? 'other');
    const name =
      kind === 'other' ? (call.title ?? 'Tool') : kind.replace(/^./, (first) => first.toUpperCase());
    this.emit({ type: 'tool_call', id: call.toolCallId, name, text });
    this.usage.output(text);
  }

  #chunk(type: 'message' | 'thought', text: string): void {
    if (this.#chunks?.type !== type) this.flush();
    this.#chunks = { type, text: (this.#chunks?.text ?? '') + text };
    this.usage.output(text);
    clearTimeout(this.#quiet);
    // Only at the end of a sentence or a line, where no secret is half written.
    if (/[\n.!?:] *$/.test(text)) this.#quiet = setTimeout(() => this.flush(), QUIET_MS).unref();
  }
}
