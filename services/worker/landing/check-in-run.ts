// Without a merge branch there is no queue, so `verify` runs within the run.
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import { CHECK_LOG } from '../../../shared/domain/run.ts';
import type { CheckResult } from '../../../shared/domain/schemas/landing.ts';
import type { Reporter } from '../run/reporter.ts';
import { failed } from '../runners/failure.ts';
import { describeVerdict } from '../workspace/exec.ts';

export interface InRunVerdict {
  /** Set if the check failed each of its tries. */
  failure?: Failure;
  flaky?: true;
}

export async function checkInRun(
  { verifyRetries }: Agent,
  reporter: Reporter,
  check: () => Promise<Omit<CheckResult, 'commit'>>,
): Promise<InRunVerdict> {
  for (let tries = 1; ; tries++) {
    const { passed, summary = '', output } = await check();
    const isLast = passed || tries > verifyRetries;
    await reporter.upload(isLast ? CHECK_LOG : `verify-${tries}.log`, Buffer.from(output));
    const how = `on the agent's work`;
    reporter.trace(
      `${summary} ${how}${passed && tries > 1 ? '. It had failed just before, so the check is flaky' : ''}`,
    );
    if (passed) return tries > 1 ? { flaky: true } : {};
    if (isLast) return { failure: failed(describeVerdict(summary, { passed, how, output })) };
  }
}
