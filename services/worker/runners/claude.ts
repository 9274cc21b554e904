import { randomUUID } from 'node:crypto';
import { grantsOf } from '../../../shared/config/grants.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import type { Exit } from '../process/program.ts';
import {
  streamLine,
  type Block,
  type ModelUsage,
  type RequestUsage,
  type Result,
  type SystemLine,
} from './claude-stream.ts';
import { reported, unanswered, type ErrorHints } from './failure.ts';
import type { Tally } from './meter.ts';
import { inputText, parseAs } from './reply.ts';
import type { Channel, Conversation, Note, Reading, Runner } from './runner.ts';

const ALLOWED_TOOLS = ['Bash', 'WebFetch', 'WebSearch'];
/** Otherwise these are refused outside the working directory, as in /tmp. A sandbox bounds them instead. */
const FILE_TOOLS = ['Read', 'Glob', 'Grep', 'Edit', 'Write', 'NotebookEdit'];
/** Tools that leave the run's branch, or that wait for a later turn, which never comes. */
const DENIED_TOOLS = ['EnterWorktree', 'CronCreate', 'ScheduleWakeup', 'Monitor'];

function eventOf(block: Block): TranscriptEvent {
  if (block.type === 'text') return { type: 'message', text: block.text };
  if (block.type === 'thinking') return { type: 'thought', text: block.thinking };
  return { type: 'tool_call', id: block.id, name: block.name, text: inputText(block.input) };
}

/** One for each model, since subagents may use others. */
function talliesOf(usage: ModelUsage): Tally[] {
  return Object.entries(usage).map(([model, used]) => ({
    model,
    input: used.inputTokens,
    output: used.outputTokens,
    cacheRead: used.cacheReadInputTokens,
    cacheWrite: used.cacheCreationInputTokens,
    dollars: used.costUSD,
  }));
}

class ClaudeConversation implements Conversation {
  /** Notes that were sent and not yet echoed, by the id of their message. */
  readonly #notes = new Map<string, Note>();
  /** The latest request of the agent and of each subagent, by the tool call that started the subagent. */
  readonly #streaming = new Map<string, string>();
  readonly #requests = new Map<string, Tally>();
  readonly #denied = new Set<string>();
  readonly #billed: Tally[] = [];
  readonly #error: ErrorHints = {};
  #started = false;
  #result: Result | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly resumed: boolean,
  ) {
    this.#send(channel.prompt);
  }

  tell(note: Note): void {
    this.#notes.set(this.#send(note.text), note);
  }

  read(text: string): 'fragment' | undefined {
    const line = parseAs(streamLine, text);
    switch (line?.type) {
      case 'stream_event': {
        const [{ message, usage }, thread] = [line.event, line.parent_tool_use_id ?? ''];
        if (message) this.#streaming.set(thread, message.id);
        const [id, used] = [this.#streaming.get(thread), message?.usage ?? usage];
        if (id && used) this.#count(id, used, message?.model);
        return 'fragment';
      }
      case 'assistant':
        this.#error.code = line.error;
        for (const event of line.message.content.map(eventOf))
          this.channel.emit(line.error && event.type === 'message' ? { ...event, type: 'warning' } : event);
        return void this.#count(line.message.id, line.message.usage, line.message.model);
      case 'user':
        this.#echoed(line.uuid ?? '');
        for (const { tool_use_id: id, content, is_error: failed } of line.message.content)
          if (!this.#denied.delete(id)) this.channel.emit({ type: 'tool_result', id, failed, text: content });
        return;
      case 'system':
        return void this.#system(line);
      case 'rate_limit_event': {
        const { status, resetsAt } = line.rate_limit_info;
        this.#error.until = status === 'rejected' && resetsAt ? resetsAt * 1000 : undefined;
        return;
      }
      case 'result':
        return void this.#endTurn(line);
      case undefined:
        return;
    }
  }

  end(exit: Exit): Reading {
    const result = this.#result;
    if (!result) return { text: '', failure: unanswered('claude', exit) };
    if (!result.is_error && result.subtype === 'success') return { text: result.result };
    const failure = reported('claude', result.result || result.errors.join('; ') || result.subtype, {
      ...this.#error,
      code: [this.#error.code, result.api_error].join(' '),
      status: result.api_error_status,
    });
    return { text: '', failure, ...(this.resumed && !this.#started && { cannotResume: true }) };
  }

  #send(content: string): string {
    const uuid = randomUUID();
    this.channel.send({ type: 'user', uuid, message: { role: 'user', content } });
    return uuid;
  }

  /** A note that comes after a turn's end starts another, whose result is still to come. */
  #echoed(uuid: string): void {
    const note = this.#notes.get(uuid);
    if (!note) return;
    this.#notes.delete(uuid);
    if (this.#result?.is_error === false) this.#result = undefined;
    note.delivered();
  }

  #system(line: SystemLine): void {
    if (line.subtype === 'init') {
      this.#started = true;
      this.channel.save({ id: line.session_id });
    } else if (line.subtype === 'permission_denied') {
      this.#denied.add(line.tool_use_id);
      this.channel.emit({ type: 'denial', id: line.tool_use_id, name: line.tool_name, text: line.message });
    } else {
      const cause = line.error_status ? `HTTP ${line.error_status}, ${line.error}` : line.error;
      this.channel.emit({ type: 'warning', text: `A request failed (${cause}), and is tried again` });
    }
  }

  /** A request's usage is printed several times, and each count only grows. */
  #count(id: string, usage: RequestUsage, model?: string): void {
    const known = this.#requests.get(id) ?? {};
    const tally = {
      model: model ?? known.model,
      input: Math.max(known.input ?? 0, usage.input_tokens ?? 0),
      output: Math.max(known.output ?? 0, usage.output_tokens ?? 0),
      cacheRead: Math.max(known.cacheRead ?? 0, usage.cache_read_input_tokens ?? 0),
      cacheWrite: Math.max(known.cacheWrite ?? 0, usage.cache_creation_input_tokens ?? 0),
    };
    this.#requests.set(id, tally);
    if (tally.input + tally.output + tally.cacheRead + tally.cacheWrite > 0)
      this.channel.meter.count(id, tally);
  }

  #endTurn(result: Result): void {
    const { meter } = this.channel;
    const sinceLast = result.model_usage_since_last_result;
    if (sinceLast) {
      this.#billed.push(...talliesOf(sinceLast));
      meter.settle(this.#billed);
    } else if (!this.resumed) meter.settle(talliesOf(result.modelUsage));
    // It stands if the program ends without taking up a note that is still on its way.
    this.#result = result;
    if (this.#notes.size === 0 || result.is_error) this.channel.close();
  }
}

export const claude: Runner = {
  launch: ({ agent, resume, workspace }) => ({
    command: [
      ...[
        'claude',
        '--print',
        '--input-format',
        'stream-json',
        '--output-format',
        'stream-json',
        '--verbose',
      ],
      // The echo of a note shows that it has reached the model, and only partial messages count output tokens.
      ...['--replay-user-messages', '--include-partial-messages'],
      // Nobody is there to approve. `bypassPermissions` would also approve every MCP tool of the user's.
      ...['--permission-mode', 'acceptEdits'],
      `--allowedTools=${[...ALLOWED_TOOLS, ...(grantsOf(agent) ? FILE_TOOLS : [])].join()}`,
      `--disallowedTools=${DENIED_TOOLS.join()}`,
      ...(agent.cwd ? [`--add-dir=${workspace}`] : []),
      ...(resume ? [`--resume=${resume.id}`] : []),
      ...agent.args,
    ],
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
  }),

  open: (channel, { resume }) => new ClaudeConversation(channel, resume !== undefined),
};
