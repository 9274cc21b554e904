// The three things that are done to a bead's pull request. Each looks at the forge first, so each can be done again.
import type { PullFinding } from '../../../shared/domain/schemas/pull-requests.ts';
import type { ForgeJob, ForgeReport } from '../../../shared/protocol/operations/pull-requests.ts';
import { unique } from '../../../shared/support/lists.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { trailersOf } from '../git/commit-message.ts';
import { isAncestor } from '../git/merge.ts';
import type { CheckWorkspace } from '../landing/check-workspace.ts';
import { buildStack } from '../landing/stack.ts';
import type { Connection } from './connect.ts';
import { readFailures, readRequests } from './feedback.ts';
import { ForgeError, type Pull } from './forge.ts';
import { commitOfRun, HeadBranch, mergeCommits, revise } from './head-branch.ts';
import { description, revision, withdrawal, type Delivery } from './text.ts';

/** Gitea takes 255 characters, and GitHub 256. */
const MAX_TITLE = 250;

export interface Guards {
  /** Masks the secrets in what an agent wrote. */
  mask(text: string): string;
  /** Throws if this worker may no longer act for the job. */
  beforeWrite(): void;
}

const reportOn = (pull: Pull | undefined, finding: PullFinding): ForgeReport => ({
  link: pull && { number: pull.number, url: pull.url },
  finding,
});

export class PullRequestJob {
  constructor(
    private readonly workspace: CheckWorkspace,
    private readonly connection: Connection,
    private readonly job: ForgeJob,
    private readonly guards: Guards,
  ) {}

  async run(): Promise<ForgeReport> {
    const { forge, target } = this.connection;
    const { kind, link, branch, delivery, pushed } = this.job;
    const pull = link ? await forge.get(link.number) : await forge.find(branch, target.branch);
    if (pull?.state === 'closed') return reportOn(pull, { kind: 'closed' });
    if (delivery) return this.#push(pull, delivery);
    if (!pull) return reportOn(pull, { kind: 'none' });
    if (kind === 'close')
      return reportOn(pull, pull.state === 'open' ? await this.#close(pull) : { kind: 'closed' });
    return reportOn(pull, await this.#read(pull, pushed?.commit ?? pull.head));
  }

  async #push(found: Pull | undefined, delivery: Delivery): Promise<ForgeReport> {
    const { workspace, connection, job } = this;
    const { git, repository } = workspace;
    const { onto } = delivery;
    const { title, reason } = delivery.change;
    const change = {
      ...delivery.change,
      title: this.guards.mask(title),
      reason: reason && this.guards.mask(reason),
    };
    const sendBack = (why: string): ForgeReport => reportOn(found, { kind: 'returned', reason: why });

    // The commit that was checked may be on another host. The same change on the same parent gives the same files.
    const { top: checked } = await buildStack(workspace, [change], onto, await this.#fetchBase());
    if (!checked)
      return sendBack(`The submitted commit is no longer on this bead's branch, so nothing was pushed.`);
    if (checked === onto && found?.state !== 'open')
      return reportOn(found, found ? await this.#merged(found) : { kind: 'none' });
    if (found?.state === 'merged') {
      const isThere = await commitOfRun(git, change.runId, await this.#fetchHead(found), onto);
      return reportOn(found, isThere ? await this.#merged(found) : { kind: 'merged-early' });
    }

    const branch = new HeadBranch(repository, connection.target.remote, job.branch);
    const head = await branch.fetch();
    const work = change.work?.commit ?? checked;
    const earlier = head && (await commitOfRun(git, change.runId, head, onto));
    const next =
      head && !earlier
        ? await revise(git, head, { change, work, checked, onto })
        : { commit: earlier ?? checked };
    if ('conflicts' in next)
      return sendBack(
        `People pushed to the pull request meanwhile, and this work conflicts with theirs in: ${oneLine(next.conflicts.join(', '), 1000)}. Resolve the conflicts, then close again.`,
      );
    const { commit } = next;
    this.guards.beforeWrite();
    if (!earlier && commit !== head) await branch.push(commit, head, onto);

    const pull = await this.#announce(found, { ...delivery, change }, Boolean(earlier) || commit !== head);
    return {
      ...reportOn(pull, await this.#read(pull, commit)),
      pushed: { runId: change.runId, work, commit },
    };
  }

  /** Opens the pull request, or says on it what the run has done. Returns it as it then is. */
  async #announce(found: Pull | undefined, delivery: Delivery, hasChanged: boolean): Promise<Pull> {
    const { forge, target } = this.connection;
    const { verify } = this.workspace.agent;
    const { title } = delivery.change;
    this.guards.beforeWrite();
    if (!found) {
      const body = description(delivery, verify);
      return forge.open({
        head: this.job.branch,
        base: target.branch,
        title: oneLine(title, MAX_TITLE),
        body,
      });
    }
    const texts = [found.body, ...(await forge.comments(found.number)).map(({ text }) => text)];
    if (!texts.some((text) => text.includes(trailersOf(delivery.change))))
      await forge.comment(found.number, revision(delivery, hasChanged, verify));
    return forge.get(found.number);
  }

  async #read(pull: Pull, pushed: string): Promise<PullFinding> {
    const { forge } = this.connection;
    const { git } = this.workspace;
    const { sent } = this.job;
    const lacksPush = async (head: string): Promise<boolean> =>
      head !== pushed && isAncestor(git, head, pushed);
    if (pull.state === 'closed') return { kind: 'closed' };
    if (pull.state === 'merged')
      return (await lacksPush(await this.#fetchHead(pull)))
        ? { kind: 'merged-early' }
        : await this.#merged(pull);

    const { requests, remarks } = await readRequests(forge, pull, sent);
    // A forge takes a moment to see a push, and until then it speaks of the commit before.
    if (await lacksPush(pull.head)) return { kind: 'open', requests, failures: [], remarks };
    const ci = await readFailures(forge, pull, sent, async () => {
      const [base, head] = [await this.#fetchBase(), await this.#fetchHead(pull)];
      return unique([base, await git.text(['merge-base', base, head])]);
    });
    const failures = [...ci.failures, ...(await this.#conflict(pull))];
    return { kind: 'open', requests, failures, remarks: [...remarks, ...ci.remarks] };
  }

  /** The bead's dependents start from the base, so the bead closes only once a fetch of that has the work. */
  async #merged({ url, mergeCommit, head }: Pull): Promise<PullFinding> {
    const commit = mergeCommit ?? head;
    if (await isAncestor(this.workspace.git, commit, await this.#fetchBase()))
      return { kind: 'merged', commit };
    const { remote, branch } = this.connection.target;
    throw new ForgeError(
      `${url} was merged as ${commit.slice(0, 12)}, but ${remote}/${branch} does not have that commit.`,
    );
  }

  async #conflict(pull: Pull): Promise<{ key: string; text: string }[]> {
    const key = `conflict ${pull.head}`;
    if (!pull.mayConflict || this.job.sent.includes(key)) return [];
    const { conflicts } = await mergeCommits(
      this.workspace.git,
      await this.#fetchBase(),
      await this.#fetchHead(pull),
    );
    const files = oneLine(conflicts.join(', '), 1000);
    const text = `${pull.url} conflicts with newer work on its base, in: ${files}. Resolve the conflicts, then close again.`;
    return conflicts.length > 0 ? [{ key, text }] : [];
  }

  async #close({ number }: Pull): Promise<PullFinding> {
    const { forge } = this.connection;
    this.guards.beforeWrite();
    await forge.close(number);
    await forge.comment(number, withdrawal(this.job.beadId));
    return { kind: 'closed' };
  }

  #fetchBase(): Promise<string> {
    const { remote, branch } = this.connection.target;
    return this.workspace.repository.fetchRef(remote, `refs/heads/${branch}`);
  }

  /** The forge keeps this ref when the branch is deleted, and no longer moves it after a merge. */
  #fetchHead({ number }: Pull): Promise<string> {
    return this.workspace.repository.fetchRef(this.connection.target.remote, `refs/pull/${number}/head`);
  }
}
