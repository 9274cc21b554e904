import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { IGNORED_FILES, WORKSPACE_FILES, type Ending } from '../../../shared/domain/run.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf, messageOf, RouseError } from '../../../shared/support/errors.ts';
import { decodeText } from '../../../shared/support/read-text.ts';
import { clip, oneLine, shellWord } from '../../../shared/support/text.ts';
import type { Briefing } from '../../ledger/scheduling/briefing.ts';
import { Checkout } from '../git/checkout.ts';
import { CheckedOut } from '../git/origin.ts';
import { runChecks } from '../landing/checks.ts';
import { baseEnvironment, grantedVariables, missingProgram } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { runProgram } from '../process/program.ts';
import { failed, paused } from '../runners/failure.ts';
import { runnerOf } from '../runners/index.ts';
import type { RunSpec, Launch, Reading, Runner } from '../runners/runner.ts';
import { restoreFile } from '../workspace/files.ts';
import { saveCheckout, saveFiles } from '../workspace/save.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { openAgentSocket } from './agent-socket.ts';
import { buildPrompt } from './prompt.ts';
import { Reporter } from './reporter.ts';

const MAX_FINAL_TEXT = 20_000;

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
    private readonly leases: LeaseKeeper,
    private readonly lease: Lease,
    private readonly spec: RunSpec<Agent>,
    private readonly briefing: Briefing,
    private readonly workspace: Workspace,
  ) {
    this.#masker = new Masker(grantedVariables(spec.agent));
    this.#reporter = new Reporter(leases.client, spec.runId, lease, this.#masker);
    this.#runner = runnerOf(spec.agent);
  }

  /** Never throws: whatever goes wrong is part of the ending. */
  async run(): Promise<Ending> {
    let verdict: Pick<Ending, 'passed' | 'failure'>;
    try {
      verdict = await this.#work();
    } catch (error) {
      verdict = { passed: false, failure: this.#obstacle(error, false) };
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
      // The ledger service may lack some of the files, so the workspace is salvaged as after a crash.
      if (!this.spec.agent.repo) this.workspace.tag.work = undefined;
      return { ...ending, passed: false, interrupted: true };
    }
  }

  async #work(): Promise<Pick<Ending, 'passed' | 'failure'>> {
    const { agent } = this.spec;
    let launch: Launch | undefined;
    try {
      launch = await this.#prepare();
    } catch (error) {
      // Nothing has been done yet.
      this.workspace.tag.work = 'saved';
      return { passed: false, failure: this.#obstacle(error, true) };
    }
    await this.#reporter.flush({ reopened: launch && this.briefing.checkpoint });
    const failure = launch && (await this.#launch(launch));
    // Only the bead's live run may move its branch, and the report is refused for any other.
    if (this.#checkout) await this.#reporter.flush(this.#said());
    const { workspace, briefing } = this;
    const saved = await (this.#checkout
      ? saveCheckout(this.#checkout, workspace, briefing.bead, this.#reporter)
      : saveFiles(workspace, this.#reporter));
    if (saved.failure) return { passed: false, failure: saved.failure };

    if (agent.closeOnSuccess && !failure) this.#closeReason = 'Done';
    if (!agent.verify && !agent.merge) return { passed: true, failure };
    const pendingOutcome = await this.#reporter.flush(this.#said());
    // The children of a split start from the merge branch, so the work that led up to it goes there.
    const lands = pendingOutcome === 'close' || (pendingOutcome === 'split' && saved.changed && !failure);
    if (!lands) return { passed: false, failure };
    if (this.#checkout) await this.#reporter.flush({ checkpoint: true });
    const { spec, lease, leases } = this;
    const checks = await runChecks({
      client: leases.client,
      spec,
      lease,
      masker: this.#masker,
      reporter: this.#reporter,
      checkout: this.#checkout,
      unseen: saved.unseen,
    });
    return { passed: !checks, failure: checks };
  }

  /** The role pauses for what would stop any bead alike. A bead's own branch stops only that bead. */
  #obstacle(error: unknown, stopsAnyBead: boolean): Failure {
    const message = messageOf(error);
    const general = error instanceof CheckedOut ? error.branch === this.spec.agent.merge : stopsAnyBead;
    return general ? paused(message) : { class: 'environment_blocker', message };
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
    const { spec, briefing } = this;
    const { agent } = spec;
    const launch = this.#runner.launch(spec);
    const missing = missingProgram(spec, launch.command);
    if (missing) throw new RouseError('unavailable', missing);
    await this.#fillWorkspace();
    if (briefing.checkpoint && this.#checkout?.conflicts.length === 0)
      return void this.#reporter.trace('The agent had finished, so only the checks remain');

    const soul =
      this.#runner.loadsSoul?.(spec) || !existsSync(agent.soul)
        ? undefined
        : decodeText(readFileSync(agent.soul), agent.soul);
    const prompt = buildPrompt({
      agent,
      briefing,
      soul,
      checkout: this.#checkout,
      postscript: this.#runner.postscript?.(spec),
    });
    writeFileSync(spec.promptFile, prompt);
    await this.#runner.prepare?.(spec);
    await this.#reporter.upload('prompt.md', Buffer.from(prompt));
    this.#reporter.trace(`Running ${oneLine(launch.command.map(shellWord).join(' '), 1000)}`);
    return launch;
  }

  async #fillWorkspace(): Promise<void> {
    const { agent, beadId, workspace: dir } = this.spec;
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
    }
    const folder = agent.repo ? IGNORED_FILES : WORKSPACE_FILES;
    for (const { name, sha256, executable = false } of this.briefing.files) {
      const path = name.slice(folder.length);
      if (!name.startsWith(folder) || existsSync(join(dir, path))) continue;
      try {
        await restoreFile(
          dir,
          path,
          Buffer.from(await this.leases.client.evidenceBytes({ sha256 }), 'base64'),
          executable,
        );
      } catch (error) {
        if (codeOf(error) !== 'not_found') throw error;
        this.#reporter.trace(`Could not restore ${name}: ${messageOf(error)}`);
      }
    }
  }

  async #launch({ command, env }: Launch): Promise<Failure | undefined> {
    const { spec, lease, workspace, leases } = this;
    const masker = this.#masker;
    const caller = { actor: spec.agent.actor, run: spec.runId };
    const socket = await openAgentSocket({
      path: workspace.socket,
      binDir: spec.binDir,
      transport: leases.transport,
      caller,
      masker,
    });
    const onOutput = (text: string): void => this.#reporter.output(text);
    const exit = await runProgram({
      command,
      env,
      spec,
      lease,
      masker,
      stdinFile: spec.promptFile,
      onOutput,
    }).finally(() => socket.stop());
    this.#reporter.trace(
      exit.timedOut ? `Timed out after ${spec.timeoutSeconds} s` : `Exited with status ${exit.status}`,
    );
    this.reply = exit.stdout;
    const { failure } = (this.#reading = this.#runner.read(exit, spec));
    if (exit.timedOut && !failure?.pause)
      return failed(`The agent timed out after ${spec.timeoutSeconds} s.`);
    // A script that exits 0 on being stopped has not succeeded.
    return failure ?? (lease.reason ? failed('The agent was stopped.') : undefined);
  }
}
