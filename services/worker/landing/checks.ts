// What stands between an agent's request to close and the close: `verify`, and the merge.
import { basename } from 'node:path';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { sleep } from '../../../shared/support/time.ts';
import type { Checkout } from '../git/checkout.ts';
import { runProgram, type ProgramOptions } from '../process/program.ts';
import { Tail } from '../process/tail.ts';
import type { Reporter } from '../run/reporter.ts';
import { failed } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';

const KEPT_OF_CHECK = 2 ** 20;
const QUOTED_OF_CHECK = 3000;
const LOCK_POLL_MS = 100;
const MAX_MERGES = 5;

export interface Checking extends Pick<ProgramOptions, 'lease' | 'masker'> {
  client: Client;
  spec: RunSpec<Agent>;
  reporter: Reporter;
  checkout?: Checkout;
  /** See `Saved`. */
  unseen?: string[];
}

async function verify(
  { spec, lease, masker, reporter, unseen = [] }: Checking,
  logName: string,
  subject: string,
): Promise<Failure | undefined> {
  const command = spec.agent.verify;
  if (!command) return undefined;
  const log = new Tail(KEPT_OF_CHECK);
  const onOutput = (text: string): void => {
    log.add(text);
    reporter.output(text);
  };
  const { status, timedOut } = await runProgram({
    command,
    spec,
    lease,
    masker,
    stdinFile: '/dev/null',
    onOutput,
  });
  await reporter.upload(logName, Buffer.from(log.text()));
  lease.signal.throwIfAborted();
  const passed = status === 0 && !timedOut;
  const how = passed
    ? 'passed'
    : timedOut
      ? `timed out after ${spec.timeoutSeconds} s`
      : `failed with status ${status}`;
  const verdict = `The check '${command.join(' ')}' ${how} on ${subject}`;
  reporter.trace(verdict);
  const without = unseen.length > 0 ? `, without what git ignores (${oneLine(unseen.join(', '))})` : '';
  return passed ? undefined : failed(`${verdict}${without}:\n${log.text().slice(-QUOTED_OF_CHECK).trim()}`);
}

async function merge(checking: Checking, checkout: Checkout, target: string): Promise<Failure | undefined> {
  const { client, spec, lease, reporter } = checking;
  // Hosts may know one repository by different paths.
  const mergeLock = { runId: spec.runId, branch: `${target} of ${basename(spec.agent.repo ?? '', '.git')}` };
  while (!(await client.takeMergeLock(mergeLock))) {
    await sleep(LOCK_POLL_MS);
    lease.signal.throwIfAborted();
  }
  for (let round = 1; round <= MAX_MERGES; round++) {
    const { conflicts, changed } = await checkout.mergeLatest();
    if (conflicts.length > 0)
      return failed(
        `Your work conflicts with newer work on ${target}, in: ${conflicts.join(', ')}. Resolve the conflicts, then close again.`,
      );
    const failure = changed
      ? await verify(checking, `verify-merged-${round}.log`, `the result of merging ${target}`)
      : undefined;
    if (failure) return failure;
    if (!(await client.confirmMerge({ runId: spec.runId })))
      return failed('The bead changed during its checks, so nothing was merged.');
    lease.signal.throwIfAborted();
    if ((await checkout.land()) === 'landed')
      return void reporter.trace(`Merged ${checkout.branch} into ${target}`);
  }
  return failed(`Someone else kept moving ${target} during the merge.`);
}

/** Returns the failure, if there is one. */
export async function runChecks(checking: Checking): Promise<Failure | undefined> {
  const { checkout, spec } = checking;
  const failure = await verify(checking, 'verify.log', `the agent's work`);
  return failure ?? (checkout && spec.agent.merge ? merge(checking, checkout, spec.agent.merge) : undefined);
}
