import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Ending } from '../../../shared/domain/run.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { messageOf } from '../../../shared/support/errors.ts';
import { CheckedOut } from '../git/origin.ts';
import { Repository } from '../git/repository.ts';
import { runChecks } from '../landing/checks.ts';
import { chooseTip } from '../landing/tip.ts';
import { grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { paused } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import { RunCheckout } from '../workspace/run-checkout.ts';
import { restoreFiles, saveFiles } from '../workspace/run-files.ts';
import { BeadFault } from '../workspace/start-work.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { AgentProcess } from './agent-process.ts';
import { Reporter } from './reporter.ts';

/** One run of an agent program, from an empty workspace to its ending. */
export class AgentRun {
  readonly process: AgentProcess;
  readonly #reporter: Reporter;
  #checkout: RunCheckout | undefined;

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
    if (reason && ending.kind === 'failed') ending = { kind: 'interrupted' };
    try {
      await this.#reporter.close();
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
    const { client } = this.leases;
    const reporter = this.#reporter;
    let needsAgent: boolean;
    try {
      this.process.requireInstalled();
      await this.#fillWorkspace();
      needsAgent = !briefing.checkpoint || this.#checkout?.conflicts.length !== 0;
      if (needsAgent) await this.process.prepare(this.#checkout);
      else reporter.trace('The agent had finished, so only the checks remain');
    } catch (error) {
      // Nothing has been done yet.
      workspace.tag.work = 'saved';
      return this.#failed(this.#obstacle(error, true));
    }
    if (needsAgent && briefing.checkpoint) await client.setCheckpoint({ runId, reached: false });
    await reporter.flush();
    const failure = needsAgent ? await this.process.run() : undefined;
    const closeReason = agent.closeOnSuccess && !failure ? 'Done' : undefined;
    // Only the bead's live run may move its branch, and this is refused for any other.
    const pending = await client.recordAgentExit({ runId, closeReason, ...this.process.lastWords });
    const checkout = this.#checkout;
    const hooks = pending !== null && !failure && !lease.reason;
    const saved = checkout && (await checkout.push(await checkout.commit(briefing.bead, { hooks })));
    const fault = (saved ? saved.failure : await saveFiles(workspace, reporter)) ?? failure;
    if (fault) return this.#failed(fault);
    if (!agent.verify && !agent.merge) return { kind: 'finished', checked: true };

    // The children of a split start from the merge branch, so the work that led up to it goes there.
    if (pending !== 'close' && !(pending === 'split' && saved?.changed))
      return { kind: 'finished', checked: false };
    if (checkout) await client.setCheckpoint({ runId, reached: true });
    const { masker } = reporter;
    const refused = await runChecks({
      client,
      spec,
      lease,
      masker,
      reporter,
      work: checkout && saved && { repository: checkout.repository, branch: checkout.branch, ...saved },
    });
    return refused ? this.#failed(refused) : { kind: 'finished', checked: true };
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
        : stopsAnyBead && !(error instanceof BeadFault);
    return general ? paused(message) : { class: 'environment_blocker', message };
  }

  async #fillWorkspace(): Promise<void> {
    const { spec, lease, workspace, briefing } = this;
    const { agent } = spec;
    const reporter = this.#reporter;
    if (agent.repo) {
      const repository = await Repository.open({ workDir: workspace.workDir, repo: agent.repo });
      const tip = await chooseTip(repository, agent.merge);
      this.#checkout = await RunCheckout.start({ repository, workspace, spec, lease, reporter, tip });
    }
    await restoreFiles(this.leases.client, workspace, briefing, reporter);
  }
}
