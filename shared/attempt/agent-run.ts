import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Briefing } from '../fleet/briefing.ts';
import { decodeText } from '../formats/text.ts';
import { Checkout } from '../git/checkout.ts';
import { failed, paused } from '../runners/failure.ts';
import { runnerOf } from '../runners/index.ts';
import type { Job, Launch, Reading, Runner } from '../runners/runner.ts';
import { WORKSPACE_FILES, type Ending, type Failure } from '../runs/run.ts';
import { codeOf, messageOf, RouseError } from '../support/errors.ts';
import { clip, oneLine, shellWord } from '../support/text.ts';
import { collectFiles, restoreFile } from '../workspace/files.ts';
import { Masker } from '../workspace/mask.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { openAgentSocket } from './agent-socket.ts';
import { runChecks } from './checks.ts';
import { baseEnvironment, grantedVariables, missingProgram } from './environment.ts';
import { runProgram } from './program.ts';
import { buildPrompt } from './prompt.ts';
import { Reporter } from './reporter.ts';
import type { Lease, Shift } from './shift.ts';

const MAX_FINAL_TEXT = 20_000;
const SKIPS_TRACED = 20;

/** One run of an agent program, from an empty workspace to its last report. */
export class AgentRun {
  /** What the program printed on stdout. */
  reply = '';
  readonly #masker: Masker;
  readonly #reporter: Reporter;
  readonly #runner: Runner;
  #checkout: Checkout | undefined;
  #reading: Partial<Reading> = {};
  #closeReason: string | undefined;

  constructor(
    private readonly shift: Shift,
    private readonly lease: Lease,
    private readonly job: Job,
    private readonly briefing: Briefing,
    private readonly workspace: Workspace,
  ) {
    this.#masker = new Masker(grantedVariables(job.agent));
    this.#reporter = new Reporter(shift.desk, job.runId, lease, this.#masker);
    this.#runner = runnerOf(job.agent);
  }

  /** Never throws: whatever goes wrong is part of the ending. */
  async run(): Promise<Ending> {
    let verdict: Pick<Ending, 'passed' | 'failure'>;
    try {
      verdict = await this.#work();
    } catch (error) {
      verdict = { passed: false, failure: { class: 'environment_blocker', message: messageOf(error) } };
    }
    const { reason } = this.lease;
    const stopped = reason !== undefined;
    if (stopped) this.#reporter.trace(`Stopped: ${reason}`);
    const failure =
      stopped || !verdict.failure
        ? undefined
        : { ...verdict.failure, message: this.#masker.text(verdict.failure.message) };
    const ending: Ending = {
      ...this.#said(),
      passed: verdict.passed,
      failure,
      interrupted: stopped || undefined,
    };
    try {
      await this.#reporter.flush({ ending });
      return ending;
    } catch {
      // The desk may lack some of the files, so the workspace is salvaged as after a crash.
      if (!this.job.agent.repo) this.workspace.tag.work = undefined;
      return { ...ending, passed: false, interrupted: true };
    }
  }

  async #work(): Promise<Pick<Ending, 'passed' | 'failure'>> {
    const { agent } = this.job;
    let launch: Launch | undefined;
    try {
      launch = await this.#prepare();
    } catch (error) {
      // Nothing has been done yet, and any bead would fail alike.
      this.workspace.tag.work = 'saved';
      return { passed: false, failure: paused(messageOf(error)) };
    }
    await this.#reporter.flush();
    const failure = launch && (await this.#launch(launch));
    await this.#saveWork();

    if (agent.closeOnSuccess && !failure) this.#closeReason = 'Done';
    if (!agent.verify && !agent.merge) return { passed: true, failure };
    const { mayClose } = await this.#reporter.flush(this.#said());
    if (!mayClose) return { passed: false, failure };
    if (this.#checkout) await this.#reporter.flush({ checkpoint: true });
    const { job, lease, shift } = this;
    const checks = await runChecks({
      desk: shift.desk,
      job,
      lease,
      masker: this.#masker,
      reporter: this.#reporter,
      checkout: this.#checkout,
    });
    return { passed: !checks, failure: checks };
  }

  #said(): Pick<Ending, 'text' | 'usage' | 'closeReason'> {
    const { text, usage } = this.#reading;
    return {
      text: text ? clip(this.#masker.text(text), MAX_FINAL_TEXT) : undefined,
      usage,
      closeReason: this.#closeReason,
    };
  }

  /** Returns no launch if the agent has already done its part. */
  async #prepare(): Promise<Launch | undefined> {
    const { job, briefing } = this;
    const { agent } = job;
    const launch = this.#runner.launch(job);
    const missing = missingProgram(job, launch.command);
    if (missing) throw new RouseError('unavailable', missing);
    await this.#fillWorkspace();
    if (briefing.checkpoint && this.#checkout?.conflicts.length === 0)
      return void this.#reporter.trace('The agent had finished, so only the checks remain');

    const soul =
      this.#runner.loadsSoul?.(job) || !existsSync(agent.soul)
        ? undefined
        : decodeText(readFileSync(agent.soul), agent.soul);
    const prompt = buildPrompt({
      agent,
      briefing,
      soul,
      checkout: this.#checkout,
      postscript: this.#runner.postscript?.(job),
    });
    writeFileSync(job.promptFile, prompt);
    await this.#runner.prepare?.(job);
    await this.#reporter.upload('prompt.md', Buffer.from(prompt));
    this.#reporter.trace(`Running ${oneLine(launch.command.map(shellWord).join(' '), 1000)}`);
    return launch;
  }

  async #fillWorkspace(): Promise<void> {
    const { agent, beadId, workspace: dir } = this.job;
    if (agent.repo) {
      const { repo, merge, actor } = agent;
      this.#checkout = await Checkout.create({
        repo,
        merge,
        beadId,
        dir,
        actor,
        env: baseEnvironment(agent),
        signal: this.lease.signal,
      });
      return;
    }
    for (const { name, sha256, executable = false } of this.briefing.files) {
      try {
        await restoreFile(
          dir,
          name.slice(WORKSPACE_FILES.length),
          Buffer.from(await this.shift.desk.evidenceBytes({ sha256 }), 'base64'),
          executable,
        );
      } catch (error) {
        if (codeOf(error) !== 'not_found') throw error;
        this.#reporter.trace(`Could not restore ${name}: ${messageOf(error)}`);
      }
    }
  }

  async #launch({ command, env }: Launch): Promise<Failure | undefined> {
    const { job, lease, workspace, shift } = this;
    const masker = this.#masker;
    const caller = { actor: job.agent.actor, run: job.runId };
    const socket = await openAgentSocket({
      path: workspace.socket,
      binDir: job.binDir,
      line: shift.line,
      caller,
      masker,
    });
    const onOutput = (text: string): void => this.#reporter.output(text);
    const exit = await runProgram({
      command,
      env,
      job,
      lease,
      masker,
      stdinFile: job.promptFile,
      onOutput,
    }).finally(() => socket.stop());
    this.#reporter.trace(
      exit.timedOut ? `Timed out after ${job.timeoutSeconds} s` : `Exited with status ${exit.status}`,
    );
    this.reply = exit.stdout;
    const { failure } = (this.#reading = this.#runner.read(exit, job));
    if (exit.timedOut && !failure?.pause) return failed(`The agent timed out after ${job.timeoutSeconds} s.`);
    // A script that exits 0 on being stopped has not succeeded.
    return failure ?? (lease.reason ? failed('The agent was stopped.') : undefined);
  }

  async #saveWork(): Promise<void> {
    const { workspace, briefing } = this;
    const reporter = this.#reporter;
    if (this.#checkout) {
      // Only the bead's live run may move its branch, and the report is refused for any other.
      await reporter.flush(this.#said());
      const { commit, diff } = await this.#checkout.save(
        `${oneLine(briefing.bead.title)}\n\nBead: ${briefing.bead.id}\nRun: ${this.job.runId}`,
        this.#masker,
      );
      workspace.tag.work = 'saved';
      workspace.writeTag();
      if (diff) await reporter.upload('changes.diff', Buffer.from(diff));
      reporter.trace(
        diff
          ? `Saved the work as ${commit.slice(0, 12)} on ${this.#checkout.branch}`
          : 'The checkout has no changes',
      );
      return;
    }
    const { skipped, complete } = await collectFiles(workspace.dir, (path, bytes, executable) =>
      reporter.upload(WORKSPACE_FILES + path, bytes, executable),
    );
    for (const { path, why } of skipped.slice(0, SKIPS_TRACED))
      reporter.trace(`Did not collect ${path}: ${why}`);
    // Noted in memory alone, since the files are safe only once the run is sealed.
    workspace.tag.work = complete ? 'saved' : 'kept';
  }
}
