// What stands between an agent's request to close and the close: `verify`, and the merge.
import { basename } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { sleep } from '../../../shared/support/time.ts';
import { contains, merge } from '../git/merge.ts';
import type { Repository } from '../git/repository.ts';
import type { Masker } from '../process/mask.ts';
import type { Reporter } from '../run/reporter.ts';
import { failed } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import type { Committed } from '../workspace/bead-work.ts';
import { Checkout } from '../workspace/checkout.ts';
import { describeVerdict, type Place } from '../workspace/exec.ts';
import { execInRun } from '../workspace/run-checkout.ts';

const LOCK_POLL_MS = 100;
const MAX_MERGES = 5;

type Work = Committed & { repository: Repository; branch: string };

export interface Checking {
  client: Client;
  spec: RunSpec<Agent>;
  lease: Lease;
  masker: Masker;
  reporter: Reporter;
  work?: Work;
}

async function verify(
  checking: Checking,
  place: Place,
  logName: string,
  subject: string,
): Promise<Failure | undefined> {
  const { spec, reporter } = checking;
  const command = spec.agent.verify;
  if (!command) return undefined;
  const verdict = await execInRun(checking)(command, place);
  await reporter.upload(logName, Buffer.from(verdict.output));
  const check = `The check '${command.join(' ')}'`;
  const how = `${verdict.how} on ${subject}`;
  reporter.trace(`${check} ${how}`);
  return verdict.passed ? undefined : failed(describeVerdict(check, { ...verdict, how }));
}

async function verifyAt(
  checking: Checking,
  checkout: Checkout,
  commit: string,
  logName: string,
  subject: string,
): Promise<Failure | undefined> {
  if (!checking.spec.agent.verify) return undefined;
  const { setup } = await checkout.moveTo(commit);
  if (setup?.passed === false) return failed(describeVerdict(`On ${subject}, the setup`, setup));
  return verify(checking, checkout, logName, subject);
}

async function land(
  checking: Checking,
  checkout: Checkout,
  work: Work,
  target: string,
): Promise<Failure | undefined> {
  const { client, spec, lease, reporter } = checking;
  const { repository } = work;
  // Hosts may know one repository by different paths.
  const mergeLock = { runId: spec.runId, branch: `${target} of ${basename(spec.agent.repo ?? '', '.git')}` };
  while (!(await client.takeMergeLock(mergeLock))) {
    await sleep(LOCK_POLL_MS);
    lease.signal.throwIfAborted();
  }
  for (let round = 1; round <= MAX_MERGES; round++) {
    const tip = (await repository.tips([target]))[0]?.commit;
    if (await contains(repository.git, tip ?? work.base, work.commit)) return undefined;
    let { commit, markers: conflicts } = work;
    if (tip && conflicts.length === 0 && !(await contains(repository.git, commit, tip))) {
      await checkout.putBack(commit);
      conflicts = await merge(checkout.git, tip, `Merge ${target} into ${work.branch}`);
      commit = await checkout.git.text(['rev-parse', 'HEAD']);
    }
    if (conflicts.length > 0)
      return failed(
        `Your work conflicts with newer work on ${target}, in: ${conflicts.join(', ')}. Resolve the conflicts, then close again.`,
      );
    const failure =
      commit !== work.commit &&
      (await verifyAt(
        checking,
        checkout,
        commit,
        `verify-merged-${round}.log`,
        `the result of merging ${target}`,
      ));
    if (failure) return failure;
    if (!(await client.confirmMerge({ runId: spec.runId })))
      return failed('The bead changed during its checks, so nothing was merged.');
    lease.signal.throwIfAborted();
    if ((await repository.advance(target, tip, commit)) === commit)
      return void reporter.trace(`Merged ${work.branch} into ${target}`);
  }
  return failed(`Someone else kept moving ${target} during the merge.`);
}

/** Returns the failure, if there is one. */
export async function runChecks(checking: Checking): Promise<Failure | undefined> {
  const { work, spec, masker, lease } = checking;
  const { agent, workspace: dir } = spec;
  if (!work) return verify(checking, { dir, cwd: dir }, 'verify.log', `the agent's work`);
  const checkout = Checkout.forCheck({
    repository: work.repository,
    entry: agent,
    exec: execInRun(checking),
    masker,
    signal: lease.signal,
  });
  try {
    const failure = await verifyAt(checking, checkout, work.commit, 'verify.log', `the agent's work`);
    return failure ?? (agent.merge ? await land(checking, checkout, work, agent.merge) : undefined);
  } finally {
    await checkout.release();
  }
}
