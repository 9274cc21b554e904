import { isLive, OUTPUT_FILE } from '../domain/run.ts';
import type { Store } from '../store/store.ts';
import type { Output } from './schemas.ts';

/** A run's output from an offset in characters, whether it is live or sealed. */
export function outputOf({ db, runs, evidence }: Store, runId: string, from = 0): Output {
  return db.snapshot(() => {
    const run = runs.require(runId);
    const sealed = run.artifacts.find(({ name }) => name === OUTPUT_FILE);
    const whole = sealed
      ? (evidence.bytes(sealed.sha256)?.toString() ?? '[This output has been pruned.]\n')
      : runs.output(runId);
    return { text: whole.slice(from), next: whole.length, done: !isLive(run) };
  });
}
