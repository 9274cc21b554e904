import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { IGNORED_FILES, WORKSPACE_FILES, type Ending } from '../../../shared/domain/run.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import type { Lease, LeaseKeeper } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf, messageOf } from '../../../shared/support/errors.ts';
import { Checkout } from '../git/checkout.ts';
import { CheckedOut } from '../git/origin.ts';
import { runChecks } from '../landing/checks.ts';
import { baseEnvironment, grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { paused } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import { restoreFile } from '../workspace/files.ts';
import { saveCheckout, saveFiles } from '../workspace/save.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { AgentProcess } from './agent-process.ts';
import { Reporter } from './reporter.ts';

/** One run of an agent program, from an empty workspace to its ending. */
export class AgentRun {
  readonly process: AgentProcess;
  readonly #reporter: Reporter;
  #checkout: Checkout | undefined;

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
    const saved = await (checkout
      ? saveCheckout(checkout, workspace, briefing.bead, reporter)
      : saveFiles(workspace, reporter));
    const fault = saved.failure ?? failure;
    if (fault) return this.#failed(fault);
    if (!agent.verify && !agent.merge) return { kind: 'finished', checked: true };

    // The children of a split start from the merge branch, so the work that led up to it goes there.
    if (pending !== 'close' && !(pending === 'split' && saved.changed))
      return { kind: 'finished', checked: false };
    if (checkout) await client.setCheckpoint({ runId, reached: true });
    const { masker } = reporter;
    const refused = await runChecks({
      client,
      spec,
      lease,
      masker,
      reporter,
      checkout,
      unseen: saved.unseen,
    });
    return refused ? this.#failed(refused) : { kind: 'finished', checked: true };
  }

  #failed(failure: Failure): Ending {
    return { kind: 'failed', failure: { ...failure, message: this.#reporter.masker.text(failure.message) } };
  }

  /** The role pauses for what would stop any bead alike. A bead's own branch stops only that bead. */
  #obstacle(error: unknown, stopsAnyBead: boolean): Failure {
    const message = messageOf(error);
    const general = error instanceof CheckedOut ? error.branch === this.spec.agent.merge : stopsAnyBead;
    return general ? paused(message) : { class: 'environment_blocker', message };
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
}
