import which from 'which';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { RunSpec } from '../runners/runner.ts';

/** What any program needs in order to run, none of which is a secret. */
const BASICS = ['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TMPDIR', 'TZ', 'LANG', 'LC_ALL', 'LC_CTYPE'];

function pick(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

/** The variables that an entry names. Each is taken for a secret. */
export function grantedVariables({ env }: Pick<Agent, 'env'>): Record<string, string> {
  return pick(env.filter((name) => !BASICS.includes(name)));
}

export function baseEnvironment(agent: Pick<Agent, 'env'>): Record<string, string> {
  return pick([...BASICS, ...agent.env]);
}

/** Says which of the agent's program and its check cannot be found. A check with a path may come with the checkout. */
export function missingProgram({ agent, env }: RunSpec<Agent>, [program]: string[]): string | undefined {
  const [check] = agent.verify ?? [];
  const missing = [program, check?.includes('/') ? undefined : check].find(
    (name) => name !== undefined && !which.sync(name, { path: env.PATH, nothrow: true }),
  );
  return (
    missing &&
    `The program '${missing}' ${missing.includes('/') ? 'is missing, or not executable' : 'is not on PATH'}.`
  );
}
