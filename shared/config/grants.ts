import { isModel, type RunnerName } from '../domain/runner-kinds.ts';
import type { Grants, SandboxFields } from './sandbox-fields.ts';

/** What an entry's sandbox allows beyond the defaults. Undefined for an entry that runs unconfined. */
export function grantsOf(entry: SandboxFields & { runner: RunnerName }): Grants | undefined {
  const { sandbox = isModel(entry) } = entry;
  return sandbox === true ? { read: [], write: [] } : sandbox || undefined;
}
