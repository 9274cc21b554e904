import type { Usage } from '../../../shared/domain/run.ts';
import type { SavedConversation } from '../../../shared/domain/schemas/conversation.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import { SECOND } from '../../../shared/support/time.ts';
import type { CommandOptions, Exit, Program } from '../process/program.ts';
import { cwdOf } from '../runners/folders.ts';
import { Meter } from '../runners/meter.ts';
import type { Channel, Conversation, Note, Reading, Runner, RunSpec } from '../runners/runner.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { startIn } from '../sandbox/start.ts';

/** How long a program may take to exit once its conversation is over. */
const EXIT_GRACE_MS = 3 * SECOND;
const QUERY_SECONDS = 20;

/** Where a conversation's doings go. Only `output` and `rawOutput` are masked already. */
export interface Observer {
  event(event: TranscriptEvent): void;
  /** What a plain program printed, which is its transcript. Either of these may return a promise to be waited for. */
  output(text: string): unknown;
  rawOutput(text: string): unknown;
  usage(usage: Usage): void;
  saved(conversation: SavedConversation): void;
}

export interface ConversationOptions extends Pick<
  CommandOptions,
  'signal' | 'killGraceMs' | 'beforeStart' | 'masker'
> {
  /** Undefined runs the program unconfined. */
  sandbox: Sandbox | undefined;
  runner: Runner;
  spec: RunSpec;
  prompt: string;
  observer: Observer;
}

export interface Ended extends Reading {
  exit: Exit;
  usage?: Usage;
  /** `stop` cut it short. */
  stopped: boolean;
  /** The signal had aborted by the time the program ended. */
  aborted: boolean;
}

/** One process of an agent's program, joined to its runner: events come out, notes go in, and it can be stopped. */
export class LiveConversation {
  readonly #meter = new Meter(() => this.#metered());
  /** What the runner has sent before the program is there to read it. */
  readonly #unsent: string[] = [];
  #conversation: Conversation | undefined;
  #program: Program | undefined;
  #exitTimer: NodeJS.Timeout | undefined;
  #closed = false;
  #stopped = false;

  constructor(private readonly options: ConversationOptions) {}

  get takesNotes(): boolean {
    return !this.#closed && !this.#stopped && this.#conversation?.tell !== undefined;
  }

  tell(note: Note): void {
    if (this.takesNotes) this.#conversation?.tell?.(note);
  }

  /** Does nothing once the conversation is over. */
  stop(): void {
    if (this.#closed) return;
    this.#stopped = true;
    this.#program?.stop();
  }

  async run(): Promise<Ended> {
    const { runner, spec, masker, observer } = this.options;
    const conversation = (this.#conversation = runner.open(this.#channel(), spec));
    const speaks = conversation.read !== undefined;
    let exit: Exit = { status: -1, stdout: '', stderr: '', timedOut: false };
    let reading: Reading;
    let aborted: boolean;
    try {
      this.#program = await startIn(this.options.sandbox, {
        ...this.#processOptions(runner.launch(spec).command),
        stdin: speaks ? 'open' : { file: spec.promptFile },
        onOutput: (text) => (speaks ? observer.rawOutput(text) : observer.output(text)),
        onLine: speaks
          ? (line) => conversation.read?.(line) ?? observer.rawOutput(`${masker.text(line)}\n`)
          : undefined,
      });
      for (const line of this.#unsent.splice(0)) this.#program.stdin?.write(line);
      if (this.#stopped) this.#program.stop();
      exit = await this.#program.ended;
      ({ aborted } = this.options.signal);
    } finally {
      clearTimeout(this.#exitTimer);
      // A program that had said all it had to say has not failed by lingering.
      if (this.#closed && !this.#stopped)
        exit = { ...exit, timedOut: false, status: exit.status > 128 ? 0 : exit.status };
      this.#closed = true;
      // Also if the program never started, so that the runner lets go of its timers.
      reading = await conversation.end(exit);
    }
    // A program that was killed may have been billed for a request that it never reported.
    const { usage } = this.#meter;
    const killed = exit.timedOut || exit.status > 128 || this.#stopped;
    return {
      ...reading,
      exit,
      stopped: this.#stopped,
      aborted,
      usage: usage && killed ? { ...usage, estimated: true } : usage,
    };
  }

  #processOptions(command: string[]): CommandOptions {
    const { runner, spec, signal, killGraceMs, beforeStart, masker } = this.options;
    const env = { ...spec.env, ...runner.launch(spec).env };
    return {
      command,
      cwd: cwdOf(spec),
      env,
      timeoutSeconds: spec.timeoutSeconds,
      signal,
      killGraceMs,
      beforeStart,
      masker,
    };
  }

  #channel(): Channel {
    const { spec, prompt, observer } = this.options;
    return {
      prompt,
      meter: this.#meter,
      send: (message) => {
        const line = `${JSON.stringify(message)}\n`;
        if (!this.#program) this.#unsent.push(line);
        else if (!this.#closed) this.#program.stdin?.write(line);
      },
      close: () => {
        if (this.#closed) return;
        this.#closed = true;
        this.#program?.stdin?.end();
        this.#exitTimer = setTimeout(() => this.#program?.stop(), EXIT_GRACE_MS);
      },
      emit: (event) => {
        const isEmpty = (event.type === 'message' || event.type === 'thought') && event.text.trim() === '';
        if (!isEmpty) observer.event(event);
      },
      save: (conversation) => observer.saved({ ...conversation, cwd: cwdOf(spec) }),
      query: (command) => this.#query(command).catch(() => undefined),
    };
  }

  async #query(command: string[]): Promise<string | undefined> {
    const lines: string[] = [];
    const onLine = (line: string): number => lines.push(line);
    const program = await startIn(this.options.sandbox, {
      ...this.#processOptions(command),
      timeoutSeconds: QUERY_SECONDS,
      onLine,
    });
    return (await program.ended).status === 0 ? lines.join('\n') : undefined;
  }

  #metered(): void {
    const { usage } = this.#meter;
    if (usage) this.options.observer.usage(usage);
  }
}
