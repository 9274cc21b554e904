import which from 'which';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { RunSpec } from '../runners/runner.ts';
import { BASICS, MODEL_KEYS, NETWORK } from './variables.ts';

type Variables = Record<string, string>;

/** The fields of an entry that decide its programs' environments. */
export type EnvironmentFields = Pick<Agent, 'env'> & Partial<Pick<Agent, 'vars' | 'runner' | 'command'>>;

/** The worker's own variables that are set and wanted. */
function pick(wanted: (name: string, value: string) => boolean): Variables {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      (pair): pair is [string, string] => Boolean(pair[1]) && wanted(pair[0], pair[1] ?? ''),
    ),
  );
}

/** The variables that may hold secrets, for a `Masker`: those that an entry names, and proxies with a login. */
export function grantedVariables({ env }: EnvironmentFields): Variables {
  return pick(
    (name, value) =>
      (env.includes(name) && !BASICS.test(name)) || (NETWORK.test(name) && value.includes('@')),
  );
}

/** The environment of an agent's own program. */
export function baseEnvironment({ env, vars }: EnvironmentFields): Variables {
  return { ...pick((name) => BASICS.test(name) || NETWORK.test(name) || env.includes(name)), ...vars };
}

/** The environment of `setup`, hooks and `verify`: the entry's `env` and `vars`, but never a model's key. */
export function commandEnvironment({ env, vars }: EnvironmentFields): Variables {
  const granted = (name: string): boolean => env.includes(name) && !MODEL_KEYS.test(name);
  return { ...pick((name) => BASICS.test(name) || NETWORK.test(name) || granted(name)), ...vars };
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
