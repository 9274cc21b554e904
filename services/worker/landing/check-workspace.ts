import type { Agent } from '../../../shared/config/map-entry.ts';
import type { CheckResult } from '../../../shared/domain/schemas/landing.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import type { Git } from '../git/git.ts';
import { applyChange, commitTree } from '../git/merge.ts';
import type { Repository } from '../git/repository.ts';
import { grantedVariables } from '../process/environment.ts';
import { Masker } from '../process/mask.ts';
import { underLease } from '../process/program.ts';
import { commandSandbox } from '../sandbox/sandbox.ts';
import { Checkout } from '../workspace/checkout.ts';
import { execFor, type Exec, type ExecOptions } from '../workspace/exec.ts';

/** The difference between `base` and `theirs`, to be applied to `ours`. All are commits. */
export interface ThreeWay {
  base: string;
  ours: string;
  theirs: string;
}

export type Merged = { tree: string; conflicts?: undefined } | { conflicts: string[] };

/** Merges without a work tree, in a few milliseconds at any size. Undefined for a conflict, and before git 2.38. */
export async function quickMerge(git: Git, { base, ours, theirs }: ThreeWay): Promise<string | undefined> {
  if (ours === base) return git.text(['rev-parse', `${theirs}^{tree}`]);
  // `merge-tree` finds its base in the history, so each side is given a history of just that.
  const sides = await Promise.all(
    [ours, theirs].map((side) => commitTree(git, `${side}^{tree}`, [base], side)),
  );
  const { ok, stdout } = await git.attempt(['merge-tree', '--write-tree', '--no-messages', ...sides]);
  return ok ? stdout : undefined;
}

/** Where one job merges and checks. It takes a workspace from the pool of checks only when it needs one. */
export class CheckWorkspace {
  readonly git: Git;
  readonly #masker: Masker;
  readonly #exec: Exec;
  #checkout: Checkout | undefined;

  constructor(
    readonly repository: Repository,
    readonly agent: Agent,
    private readonly lease: Lease,
    options: Pick<ExecOptions, 'env' | 'onOutput'> = {},
  ) {
    this.git = repository.git.with({ signal: lease.signal });
    this.#masker = new Masker(grantedVariables(agent));
    const sandbox = commandSandbox(agent, { workDir: repository.options.workDir, kind: 'checks' });
    this.#exec = execFor(agent, { ...underLease(lease), sandbox, masker: this.#masker, ...options });
  }

  /** A work tree has the last word on a conflict, since only there do attributes such as `merge=union` apply. */
  async merge(sides: ThreeWay): Promise<Merged> {
    const tree = await quickMerge(this.git, sides);
    if (tree) return { tree };
    const checkout = this.#take();
    await checkout.putBack(sides.ours);
    const conflicts = await applyChange(checkout.git, sides.base, sides.theirs, 'The change');
    const merged = conflicts.length > 0 ? { conflicts } : { tree: await checkout.git.text(['write-tree']) };
    await checkout.git.text(['reset', '-q', '--hard']);
    return merged;
  }

  /** Runs `setup` if it must, and `verify`, in a clean tree of the commit. */
  async check(commit: string): Promise<CheckResult> {
    const { verify, setup = [] } = this.agent;
    if (!verify) return { commit, passed: true, output: '' };
    const checkout = this.#take();
    const prepared = await checkout.moveTo(commit);
    const [subject, { passed, how, output }] =
      prepared.setup?.passed === false
        ? [`The setup '${setup.join(' ')}'`, prepared.setup]
        : [`The check '${verify.join(' ')}'`, await this.#exec(verify, checkout)];
    return { commit, passed, summary: this.#masker.text(`${subject} ${how}`), output };
  }

  async release(): Promise<void> {
    await this.#checkout?.release();
    this.#checkout = undefined;
  }

  #take(): Checkout {
    const { repository, agent: entry, lease } = this;
    return (this.#checkout ??= Checkout.forCheck({
      repository,
      entry,
      exec: this.#exec,
      masker: this.#masker,
      signal: lease.signal,
    }));
  }
}
