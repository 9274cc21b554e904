import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Bead } from '../../../shared/domain/bead.ts';
import { DIFF_FILE } from '../../../shared/domain/diff-file.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { IGNORED_FILES } from '../../../shared/domain/run.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { trailersOf } from '../git/commit-message.ts';
import { fromRaw, toRaw } from '../git/raw-path.ts';
import type { Repository } from '../git/repository.ts';
import { underLease } from '../process/program.ts';
import type { Reporter } from '../run/reporter.ts';
import { failed } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import { commandSandbox, type SandboxOptions } from '../sandbox/sandbox.ts';
import type { Committed } from './bead-work.ts';
import { Checkout } from './checkout.ts';
import { describeVerdict, execFor, type Exec } from './exec.ts';
import { LEAK } from './run-files.ts';
import { startWork, type Started, type WorkOrder } from './start-work.ts';
import { removeAll } from './sweep.ts';
import type { WorkTree } from './work-tree.ts';
import type { Workspace } from './workspace.ts';

const LISTED = 50;

interface InRun {
  spec: RunSpec<Agent>;
  lease: Lease;
  reporter: Reporter;
}

export interface RunCheckoutOptions extends InRun, Pick<WorkOrder, 'tip' | 'earlierBase'> {
  repository: Repository;
  workspace: Workspace;
}

export interface Saved extends Committed {
  /** The work is safe, but must not land as it is. */
  failure?: Failure;
  /** After `push`: some of what the agent left that git ignores, and that a check therefore does not see. */
  ignored?: string[];
}

/** Runs programs under the run's lease, with their output in the run's. */
export function execInRun({ spec, lease, reporter }: InRun, options: SandboxOptions): Exec {
  const exec = execFor(spec.agent, {
    ...underLease(lease),
    sandbox: commandSandbox(spec.agent, options),
    masker: reporter.masker,
    env: { ROUSE_BEAD_ID: spec.beadId, ROUSE_RUN_ID: spec.runId },
    onOutput: (text) => reporter.output(text),
  });
  return async (command, place) => {
    // No program may start before the lease has been renewed once, which a report does.
    await reporter.flush();
    return exec(command, place);
  };
}

/** A run's checkout and its part of the evidence. The order is `start`, the agent, `commit`, `push`. */
export class RunCheckout {
  readonly repository: Repository;
  readonly branch: string;
  /** Files with conflicts that the agent must resolve. */
  readonly conflicts: string[];
  /** For the prompt, if the bead's own earlier work broke `setup`. */
  readonly setupFailure?: string;

  private constructor(
    private readonly options: RunCheckoutOptions,
    private readonly checkout: Checkout,
    private readonly started: Started,
  ) {
    this.repository = options.repository;
    ({ branch: this.branch, conflicts: this.conflicts } = started);
    if (started.setup?.passed === false)
      this.setupFailure = describeVerdict('With your earlier work, the setup', started.setup);
  }

  get tree(): WorkTree {
    return this.checkout.tree;
  }

  /** Throws a `BeadFault` for what is this bead's own, and any other error for what would stop every bead. */
  static async start(options: RunCheckoutOptions): Promise<RunCheckout> {
    const { repository, workspace, spec, lease, reporter, tip, earlierBase } = options;
    const { agent, beadId } = spec;
    if (!workspace.slot) throw new RouseError('internal', 'The run has no place in a pool.');
    const exec = execInRun(options, { workDir: workspace.workDir, kind: 'runs' });
    const checkout = new Checkout(
      { repository, entry: agent, exec, masker: reporter.masker, signal: lease.signal },
      workspace.slot,
    );
    try {
      const started = await startWork(checkout, {
        beadId,
        actor: agent.actor,
        tip,
        earlierBase,
        owner: workspace.root,
      });
      if (started.setup) reporter.trace(`The setup '${agent.setup?.join(' ') ?? ''}' ${started.setup.how}`);
      return new RunCheckout(options, checkout, started);
    } catch (error) {
      await checkout.release();
      throw error;
    }
  }

  /** Commits what the agent left, and publishes nothing. `hooks`: the work is meant to land, so the hook runs. */
  async commit(bead: Bead, { hooks }: { hooks: boolean }): Promise<Saved> {
    const message = `${oneLine(bead.title)}\n\n${trailersOf(this.options.spec)}`;
    const committed = await this.started.work.commit(message, { hooks });
    return { ...committed, failure: this.#failureOf(committed) };
  }

  /** Moves the bead's branch, adds the diff and the ignored files to the evidence, and gives the workspace back. */
  async push(committed: Saved): Promise<Saved> {
    const { workspace, reporter } = this.options;
    const { work } = this.started;
    const [saved, { handwritten, dropped }] = await Promise.all([work.push(committed), work.leftovers()]);
    const { commit, diff, submodules } = saved;
    if (diff) await reporter.upload(DIFF_FILE, Buffer.from(diff));
    reporter.trace(
      diff ? `Saved the work as ${commit.slice(0, 12)} on ${this.branch}` : 'The checkout has no changes',
    );

    const [kept, removed] = [handwritten.map(({ path }) => path), dropped.slice(0, LISTED).map(fromRaw)];
    const traceList = (what: string, paths: string[]): void => {
      if (paths.length > 0) reporter.trace(`${what}: ${oneLine(paths.slice(0, LISTED).join(', '), 1000)}`);
    };
    for (const { path, bytes, executable } of handwritten)
      await reporter.upload(IGNORED_FILES + path, bytes, executable);
    traceList('Ignored by git, and so kept as evidence', kept);
    traceList('Ignored by git, and removed as build output', removed);
    if (handwritten.length > 0) await reporter.flush();

    if (submodules.length > 0) await workspace.keep();
    else {
      await workspace.markSaved();
      // The next run would remove them too, but there may be none for a long time.
      await removeAll(this.checkout.dir, [...dropped, ...kept.map(toRaw)]).catch(() => undefined);
    }
    await this.checkout.release();
    return { ...saved, failure: committed.failure, ignored: [...kept, ...removed].slice(0, LISTED) };
  }

  #failureOf({ submodules, masked, hook }: Committed): Failure | undefined {
    if (submodules.length > 0) {
      const where = `${submodules.join(', ')}. It is kept in ${this.options.workspace.keptDir}`;
      return failed(`Work inside a submodule cannot be merged, and there is some in: ${where}`);
    }
    if (masked) return LEAK;
    return hook?.passed === false ? failed(describeVerdict('The pre-commit hook', hook)) : undefined;
  }
}
