import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import type { Transport } from '../../../shared/protocol/client.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { decodeText } from '../../../shared/support/read-text.ts';
import { clip, oneLine, shellWord } from '../../../shared/support/text.ts';
import { missingProgram } from '../process/environment.ts';
import { runProgram } from '../process/program.ts';
import { failed } from '../runners/failure.ts';
import { runnerOf } from '../runners/index.ts';
import type { Launch, Runner, RunSpec } from '../runners/runner.ts';
import { openAgentSocket } from './agent-socket.ts';
import { buildPrompt, type PromptParts } from './prompt.ts';
import type { Reporter } from './reporter.ts';

const MAX_FINAL_TEXT = 20_000;

export interface AgentProcessOptions {
  spec: RunSpec<Agent>;
  briefing: Briefing;
  lease: Lease;
  reporter: Reporter;
  /** Where the agent's `bd` and `rouse` connect, and where their requests go from there. */
  socketPath: string;
  transport: Transport;
}

/** The agent's program within one run: its prompt, its process, and what it said. */
export class AgentProcess {
  /** What the program printed on stdout. */
  reply = '';
  lastWords: Pick<Ending, 'text' | 'usage'> = {};
  readonly #runner: Runner;
  readonly #launch: Launch;

  constructor(private readonly options: AgentProcessOptions) {
    this.#runner = runnerOf(options.spec.agent);
    this.#launch = this.#runner.launch(options.spec);
  }

  /** Call it before the workspace is prepared, which would be wasted on a program that cannot start. */
  requireInstalled(): void {
    const missing = missingProgram(this.options.spec, this.#launch.command);
    if (missing) throw new RouseError('unavailable', missing);
  }

  /** Writes the prompt, and whatever else the runner needs. */
  async prepare(checkout: PromptParts['checkout']): Promise<void> {
    const { spec, briefing, reporter } = this.options;
    const { agent } = spec;
    const soul =
      this.#runner.loadsSoul?.(spec) || !existsSync(agent.soul)
        ? undefined
        : decodeText(readFileSync(agent.soul), agent.soul);
    const prompt = buildPrompt({
      agent,
      briefing,
      soul,
      checkout,
      postscript: this.#runner.postscript?.(spec),
    });
    writeFileSync(spec.promptFile, prompt);
    await this.#runner.prepare?.(spec);
    await reporter.upload('prompt.md', Buffer.from(prompt));
    reporter.trace(`Running ${oneLine(this.#launch.command.map(shellWord).join(' '), 1000)}`);
  }

  /** Runs the program to its end, and returns its failure if it did not end well. */
  async run(): Promise<Failure | undefined> {
    const { spec, lease, reporter, socketPath, transport } = this.options;
    const { masker } = reporter;
    const caller = { actor: spec.agent.actor, run: spec.runId };
    const socket = await openAgentSocket({
      path: socketPath,
      binDir: spec.binDir,
      transport,
      caller,
      masker,
    });
    const exit = await runProgram({
      ...this.#launch,
      spec,
      lease,
      masker,
      stdinFile: spec.promptFile,
      onOutput: (text) => reporter.output(text),
    }).finally(() => socket.stop());
    reporter.trace(
      exit.timedOut ? `Timed out after ${spec.timeoutSeconds} s` : `Exited with status ${exit.status}`,
    );
    this.reply = exit.stdout;
    const { text, usage, failure } = this.#runner.read(exit, spec);
    this.lastWords = { text: text ? clip(masker.text(text), MAX_FINAL_TEXT) : undefined, usage };
    if (exit.timedOut && !failure?.pause)
      return failed(`The agent timed out after ${spec.timeoutSeconds} s.`);
    // A script that exits 0 on being stopped has not succeeded.
    return failure ?? (lease.reason ? failed('The agent was stopped.') : undefined);
  }
}
