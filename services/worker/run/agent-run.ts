import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { messageOf, RouseError } from '../../../shared/support/errors.ts';
import { CheckedOut } from '../git/origin.ts';
import { Repository } from '../git/repository.ts';
import { checkInRun, type InRunVerdict } from '../landing/check-in-run.ts';
import { CheckWorkspace } from '../landing/check-workspace.ts';
import { findEarlierBase, findReviewedWork, findTip } from '../landing/starting-point.ts';
import { whenCpuIsFree } from '../process/cpu-queue.ts';
import { grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { paused } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import { SandboxError } from '../sandbox/error.ts';
import { agentSandbox, commandSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import { requireSandbox } from '../sandbox/start.ts';
import { execInRun, RunCheckout } from '../workspace/run-checkout.ts';
import { restoreFiles, saveFiles } from '../workspace/run-files.ts';
import { BeadFault } from '../workspace/start-work.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { AgentProcess } from './agent-process.ts';
import { Reporter } from './reporter.ts';
import { saveWork } from './save-work.ts';

/** One run of an agent program, from an empty workspace to its ending. */
export class AgentRun {
  readonly process: AgentProcess;
  readonly #reporter: Reporter;
  #checkout: RunCheckout | undefined;
  #checks: CheckWorkspace | undefined;
  #isFinished = false;

  constructor(
    private readonly leases: LeaseKeeper,
    private readonly lease: Lease,
    private readonly spec: RunSpec<Agent>,
    private readonly briefing: Briefing,
    private readonly workspace: Workspace,
  ) {
    const { client, transport } = leases;
    const reporter = (this.#reporter = new Reporter(
      client,
      spec.runId,
      lease,
      new Masker(grantedVariables(spec.agent)),
    ));
    this.process = new AgentProcess({
      spec,
      briefing,
      lease,
      reporter,
      transport,
      socketPath: workspace.socket,
    });
  }

  /** Never throws: whatever goes wrong is part of the ending. */
  async run(): Promise<Ending> {
    let ending = await this.#work().catch((error: unknown) => this.#failed(this.#obstacle(error, false)));
    const { reason } = this.lease;
    const { lastWords } = this.process;
    if (reason) this.#reporter.trace(`Stopped: ${reason}`);
    // What fails because Rouse has stopped it is no fault of the agent's.
    if (reason && ending.kind === 'failed') ending = { kind: this.#isFinished ? 'finished' : 'interrupted' };
    try {
      await this.#reporter.flush();
      await this.leases.client.recordEnding({ runId: this.spec.runId, ending: { ...ending, ...lastWords } });
      return { ...ending, ...lastWords };
    } catch {
      // The ledger service may lack some of the files, so the workspace is salvaged as after a crash.
      if (!this.spec.agent.repo) this.workspace.tag.work = undefined;
      return { kind: 'interrupted', ...lastWords };
    }
  }

  async #work(): Promise<Ending> {
    const { spec, lease, workspace, briefing } = this;
    const { agent, runId } = spec;
    const { workDir, socket } = workspace;
    const reporter = this.#reporter;
    let sandbox: Sandbox | undefined;
    try {
      this.process.requireInstalled();
      await requireSandbox(commandSandbox(agent, { workDir, kind: 'runs' }));
      await whenCpuIsFree('prepare', () => this.#fillWorkspace());
      await this.process.prepare(this.#checkout);
      sandbox = await agentSandbox(spec, { workDir, socket, tree: this.#checkout?.tree });
    } catch (error) {
      // Nothing has been done yet.
      workspace.tag.work = 'saved';
      return this.#failed(this.#obstacle(error, true));
    }
    await reporter.flush();
    const failure = briefing.checkOnly ? undefined : await this.process.run(sandbox);
    const closeReason = agent.closeOnSuccess && !failure ? 'Done' : undefined;
    // Only the bead's live run may move its branch, and this is refused for any other.
    const pending = await this.leases.client.recordAgentExit({
      runId,
      closeReason,
      ...this.process.lastWords,
    });
    const isMeantToLand = pending !== null && !failure;
    const checkout = this.#checkout;
    const saved = checkout
      ? await whenCpuIsFree('save', () =>
          saveWork(
            { client: this.leases.client, spec, lease, reporter, checkout },
            briefing.bead,
            isMeantToLand,
          ),
        )
      : { failure: await saveFiles(workspace, reporter), commit: undefined };
    const fault = saved.failure ?? failure;
    if (fault) return this.#failed(fault);
    if (agent.merge) return { kind: 'finished' };
    if (!agent.verify) return { kind: 'passed' };
    if (pending !== 'close') return { kind: 'finished' };
    if (checkout) await this.#noteFinished();
    const { failure: refused, flaky } = await this.#verify(agent.verify, saved.commit);
    return refused ? this.#failed(refused) : { kind: 'passed', flaky };
  }

  /** From here on, a crash or a stop costs only the check. */
  async #noteFinished(): Promise<void> {
    await this.#reporter.flush();
    await this.leases.client.recordEnding({ runId: this.spec.runId, ending: { kind: 'finished' } });
    this.#isFinished = true;
  }

  /** A commit is checked in a clean tree. Files that have no repository are checked where they are. */
  async #verify(command: string[], commit: string | undefined): Promise<InRunVerdict> {
    const { spec, lease } = this;
    const [reporter, checks] = [this.#reporter, this.#checks];
    if (checks && commit)
      return checkInRun(spec.agent, reporter, () => checks.check(commit)).finally(() => checks.release());
    return checkInRun(spec.agent, reporter, async () => {
      const exec = execInRun({ spec, lease, reporter }, { workDir: this.workspace.workDir, kind: 'checks' });
      const { how, ...verdict } = await exec(command, {
        dir: spec.workspace,
        cwd: spec.workspace,
      });
      return { ...verdict, summary: `The check '${command.join(' ')}' ${how}` };
    });
  }

  #failed(failure: Failure): Ending {
    return { kind: 'failed', failure: { ...failure, message: this.#reporter.masker.text(failure.message) } };
  }

  /** The role pauses for what would stop any bead alike. A bead's own files and branch stop only that bead. */
  #obstacle(error: unknown, stopsAnyBead: boolean): Failure {
    const message = messageOf(error);
    const general =
      error instanceof CheckedOut
        ? error.branch === this.spec.agent.merge
        : error instanceof SandboxError || (stopsAnyBead && !(error instanceof BeadFault));
    return general ? paused(message) : { class: 'environment_blocker', message };
  }

  async #fillWorkspace(): Promise<void> {
    const { spec, lease, workspace, briefing } = this;
    const { agent } = spec;
    const reporter = this.#reporter;
    if (agent.repo) {
      const repository = await Repository.open({
        workDir: workspace.workDir,
        repo: agent.repo,
        deliver: agent.deliver,
      });
      const checks = (this.#checks = new CheckWorkspace(repository, agent, lease, {
        env: { ROUSE_BEAD_ID: spec.beadId, ROUSE_RUN_ID: spec.runId },
        onOutput: (text) => reporter.output(text),
      }));
      const survey = briefing.reviewing
        ? await findReviewedWork(checks, briefing.reviewing)
        : await findTip(checks, this.leases.client).finally(() => checks.release());
      if (agent.merge) await this.leases.client.recordSurvey({ runId: spec.runId, survey });
      if (survey.base?.problem) throw new RouseError('conflict', survey.base.problem.message);
      const earlierBase = await findEarlierBase(checks, briefing);
      this.#checkout = await RunCheckout.start({
        repository,
        workspace,
        spec,
        lease,
        reporter,
        tip: survey.tip,
        earlierBase,
      });
    }
    await restoreFiles(this.leases.client, workspace, briefing, reporter);
  }
}
