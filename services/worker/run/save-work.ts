import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Bead } from '../../../shared/domain/bead.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import type { Lease } from '../../../shared/protocol/lease-keeper.ts';
import { codeOf, messageOf } from '../../../shared/support/errors.ts';
import { retryWhileUnavailable } from '../../../shared/support/loop.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { CheckedOut } from '../git/origin.ts';
import { failed } from '../runners/failure.ts';
import type { RunSpec } from '../runners/runner.ts';
import type { RunCheckout, Saved } from '../workspace/run-checkout.ts';
import type { Reporter } from './reporter.ts';

/** How long a remote that is away is waited for. After that, the work is salvaged from its workspace. */
const PUSH_FOR_MS = 30 * SECOND;
/** The merge queue compares these with the files of conflicts. */
const MAX_FILES_LISTED = 1000;

export interface Saving {
  client: Client;
  spec: RunSpec<Agent>;
  lease: Lease;
  reporter: Reporter;
  checkout: RunCheckout;
}

function faultOf({ failure, markers }: Saved, isMeantToLand: boolean): Failure | undefined {
  if (failure || !isMeantToLand || markers.length === 0) return failure;
  return failed(
    `Your work still has conflict markers, in: ${oneLine(markers.join(', '), 1000)}. Resolve them, then close again.`,
  );
}

/**
 * Commits what the agent left, and pushes it to the bead's branch. Finished work is recorded before the
 * push, so that no crash can leave it on the branch and have the agent do it again.
 */
export async function saveWork(
  { client, spec, lease, reporter, checkout }: Saving,
  bead: Bead,
  isMeantToLand: boolean,
): Promise<{ commit: string; failure?: Failure }> {
  const { runId, agent } = spec;
  const committed = await checkout.commit(bead, { hooks: isMeantToLand });
  const workOf = ({ commit, base, changed }: Saved): { commit: string; base: string; changed: boolean } => ({
    commit,
    base,
    changed,
  });
  await client.recordWork({ runId, work: workOf(committed) });
  const submits = isMeantToLand && agent.merge !== undefined && !faultOf(committed, true);
  if (submits) {
    await reporter.flush();
    await client.recordEnding({ runId, ending: { kind: 'finished' } });
  } else if (lease.reason) {
    // Rouse has stopped this run, so a crash from here on must not cost the bead an attempt.
    await client.recordEnding({ runId, ending: { kind: 'interrupted' } });
  }

  let saved: Saved;
  try {
    saved = await retryWhileUnavailable(() => checkout.push(committed), lease.signal, PUSH_FOR_MS);
  } catch (error) {
    if (!submits || error instanceof CheckedOut || codeOf(error) !== 'unavailable') throw error;
    reporter.trace(`Could not push the work, which is submitted all the same: ${messageOf(error)}`);
    return { commit: committed.commit };
  }
  const { commit, ignored } = saved;
  const files = submits ? saved.files : [];
  await client.recordWork({
    runId,
    work: { ...workOf(saved), ignored, files: files.slice(0, MAX_FILES_LISTED) },
  });
  return { commit, failure: faultOf(saved, isMeantToLand) };
}
