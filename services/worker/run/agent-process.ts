import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import type { Transport } from '../../../shared/protocol/client.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { decodeText } from '../../../shared/support/read-text.ts';
import { clip, oneLine, shellWord } from '../../../shared/support/text.ts';
import { missingProgram } from '../process/environment.ts';
import { underLease } from '../process/program.ts';
import { failed, quotable, reported } from '../runners/failure.ts';
import { cwdOf } from '../runners/folders.ts';
import { runnerOf } from '../runners/index.ts';
import type { Runner, RunSpec } from '../runners/runner.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { openAgentSocket } from './agent-socket.ts';
import { openConversationFolder } from './conversation-folders.ts';
import { Courier } from './courier.ts';
import { LiveConversation, type Ended, type Observer } from './live-conversation.ts';
import { buildPrompt, type PromptParts } from './prompt.ts';
import type { Reporter } from './reporter.ts';
import { Spending } from './spending.ts';

const MAX_FINAL_TEXT = 20_000;
/** A command's final text is its output, which has a file of its own. The run's record is never pruned. */
const MAX_FINAL_OUTPUT = 200;

export interface AgentProcessOptions {
  spec: RunSpec<Agent>;
  briefing: Briefing;
  lease: Lease;
  reporter: Reporter;
  /** Where the agent's `bd` and `rouse` connect, and where their requests go from there. */
  socketPath: string;
  transport: Transport;
}

/** The agent's program within one run: its prompt, its conversation, and what it said and used. */
export class AgentProcess {
  /** What `rouse dispatch` prints. */
  reply = '';
  lastWords: Pick<Ending, 'text' | 'usage'> = {};
  readonly #runner: Runner;
  readonly #spending: Spending;
  readonly #courier: Courier;
  #spec: RunSpec<Agent>;
  #prompt = '';
  #conversation: LiveConversation | undefined;
  #toolCalls = 0;
  #usageIsNew = false;
  /** The program's latest warning, if the agent has done nothing since. */
  #warning: string | undefined;

  constructor(private readonly options: AgentProcessOptions) {
    const { spec, briefing, reporter } = options;
    this.#runner = runnerOf(spec.agent);
    const { conversation } = briefing;
    const resumes = conversation && (this.#runner.canResume?.(spec, conversation) ?? true);
    this.#spec = { ...spec, resume: resumes ? conversation : undefined };
    this.#spending = new Spending(spec.agent, () => this.#conversation?.stop());
    this.#courier = new Courier({
      client: reporter.client,
      runId: spec.runId,
      beadId: spec.beadId,
      conversation: () => this.#conversation,
      onBudgets: (budgets) => this.#spending.share(budgets),
      onDelivered: (text) => this.#observe({ type: 'note', text }),
    });
    if (isModel(spec.agent)) reporter.keepTranscript();
  }

  /** Call it before the workspace is prepared, which would be wasted on a program that cannot start. */
  requireInstalled(): void {
    const missing = missingProgram(this.#spec, this.#runner.launch(this.#spec).command);
    if (missing) throw new RouseError('unavailable', missing);
  }

  /** Writes the prompt, and whatever else the runner needs. The prompt is whole even for a resumed conversation, which may fail to load. */
  async prepare(checkout: PromptParts['checkout']): Promise<void> {
    const { briefing, reporter } = this.options;
    const spec = this.#spec;
    const { agent, resume, conversationDir } = spec;
    const soul =
      this.#runner.loadsSoul?.(spec) || !existsSync(agent.soul)
        ? undefined
        : decodeText(readFileSync(agent.soul), agent.soul);
    const movedTo = resume && resume.cwd !== cwdOf(spec) ? cwdOf(spec) : undefined;
    this.#prompt = buildPrompt({
      agent,
      briefing,
      soul,
      checkout,
      movedTo,
      postscript: this.#runner.postscript?.(spec),
    });
    writeFileSync(spec.promptFile, this.#prompt);
    if (conversationDir) await openConversationFolder(conversationDir);
    await this.#runner.prepare?.(spec);
    await reporter.upload('prompt.md', Buffer.from(this.#prompt));
    this.#traceLaunch();
  }

  /** Runs the program to its end, and returns its failure if it did not end well. */
  async run(sandbox: Sandbox | undefined): Promise<Failure | undefined> {
    const { spec, reporter, socketPath, transport } = this.options;
    const { masker } = reporter;
    const socket = await openAgentSocket({
      path: socketPath,
      binDir: spec.binDir,
      // Getting a note withdraws an earlier request to close, so that must be recorded before a later one is.
      transport: (request) => this.#courier.recorded().then(() => transport(request)),
      caller: { actor: spec.agent.actor, run: spec.runId },
      masker,
    });
    if (isModel(spec.agent)) {
      reporter.agentState({ toolCalls: 0 });
      this.#courier.start();
    }
    const ended = await this.#converse(sandbox).finally(() =>
      Promise.all([socket.stop(), this.#courier.stop()]),
    );
    const { exit, text, usage, reply = text } = ended;
    reporter.trace(
      exit.timedOut ? `Timed out after ${spec.timeoutSeconds} s` : `Exited with status ${exit.status}`,
    );
    if (usage) reporter.event({ type: 'usage', usage });
    // The ledger service takes what comes after this as the last word on the run's usage.
    await reporter.flush();
    this.reply = masker.text(reply);
    const most = isModel(this.#spec.agent) ? MAX_FINAL_TEXT : MAX_FINAL_OUTPUT;
    this.lastWords = { text: text ? clip(masker.text(text), most) : undefined, usage };
    const failure = await this.#failureOf(ended);
    if (failure) return { ...failure, message: quotable(failure, masker) };
    // A script that exits 0 on being stopped has not succeeded. A stop that comes after its end changes nothing.
    return ended.aborted ? failed('The agent was stopped.') : undefined;
  }

  async #converse(sandbox: Sandbox | undefined): Promise<Ended> {
    const { lease, reporter } = this.options;
    this.#conversation = new LiveConversation({
      ...underLease(lease),
      sandbox,
      runner: this.#runner,
      spec: this.#spec,
      prompt: this.#prompt,
      masker: reporter.masker,
      observer: this.#observer(),
    });
    const ended = await this.#conversation.run();
    if (!ended.cannotResume || lease.reason) return ended;
    reporter.trace('The earlier conversation cannot be loaded here, so a new one starts');
    this.#spec = { ...this.#spec, resume: undefined };
    this.#courier.resend();
    this.#traceLaunch();
    return this.#converse(sandbox);
  }

  #traceLaunch(): void {
    const { reporter } = this.options;
    const { command } = this.#runner.launch(this.#spec);
    if (this.#spec.resume) reporter.trace(`Resuming the conversation ${this.#spec.resume.id}`);
    reporter.trace(`Running ${oneLine(command.map(shellWord).join(' '), 1000)}`);
  }

  #observer(): Observer {
    const { reporter } = this.options;
    return {
      event: (event) => this.#observe(event),
      output: (text) => reporter.output(text),
      rawOutput: (text) => reporter.rawOutput(text),
      saved: (conversation) => reporter.agentState({ conversation }),
      usage: (usage) => {
        // If the worker dies, this figure is the run's last, and more may have been used since.
        reporter.agentState({ usage: { ...usage, estimated: true } });
        this.#usageIsNew = true;
        this.#spending.used(usage);
        // A script is told nothing, so it needs the courier only once it has a cost.
        this.#courier.start();
      },
    };
  }

  #observe(event: TranscriptEvent): void {
    const { reporter } = this.options;
    const { usage } = this.#spending;
    reporter.event(event);
    this.#warning = event.type === 'warning' ? event.text : undefined;
    if (event.type === 'tool_call') reporter.agentState({ toolCalls: ++this.#toolCalls });
    if (event.type === 'tool_result' && usage && this.#usageIsNew) {
      reporter.event({ type: 'usage', usage });
      this.#usageIsNew = false;
    }
    this.#spending.saw(event);
  }

  async #failureOf({ exit, failure, stopped }: Ended): Promise<Failure | undefined> {
    const { spec, lease, reporter } = this.options;
    const { overrun } = this.#spending;
    if (overrun && stopped) {
      reporter.trace(overrun.message);
      // The day's budget is no fault of the bead's, which goes on when the role does.
      if (overrun.scope === 'day') lease.stop('budget');
      else await reporter.client.markCapped({ runId: spec.runId, reason: overrun.message });
      return { class: 'safety_blocker', message: overrun.message };
    }
    // Programs try a failing request again for minutes, so an outage can outlast a run's time.
    const retrying = exit.timedOut && this.#warning ? reported(spec.agent.runner, this.#warning) : undefined;
    if (retrying?.pause) return retrying;
    if (exit.timedOut && !failure?.pause)
      return failed(`The agent timed out after ${spec.timeoutSeconds} s.`);
    return failure;
  }
}
