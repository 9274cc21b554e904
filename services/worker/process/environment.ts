import which from 'which';
import { forgeSettingsOf } from '../../../shared/config/forge-settings.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import {
  BASICS,
  cloudVariables,
  isGivenTo,
  MODEL_KEYS,
  NETWORK,
  programVariables,
  type ProgramFields,
} from '../../../shared/config/variables.ts';
import type { RunSpec } from '../runners/runner.ts';
import { isPlainSetting, suggestsSecret } from './plain-settings.ts';

type Variables = Record<string, string>;

/** The fields of an entry that decide its programs' environments. */
export type EnvironmentFields = Pick<Agent, 'env' | 'forge'> & ProgramFields;

/** The worker's own variables that are set and wanted. */
function pick(wanted: (name: string, value: string) => boolean): Variables {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      (pair): pair is [string, string] => Boolean(pair[1]) && wanted(pair[0], pair[1] ?? ''),
    ),
  );
}

const matches = (patterns: RegExp[], name: string): boolean => patterns.some((pattern) => pattern.test(name));

/**
 * The variables that may hold secrets, for a `Masker`. One that an entry names counts unless it is plainly a setting.
 * Those that programs get unasked are known, and count only if they are keys or hold a login.
 */
export function grantedVariables(fields: EnvironmentFields): Variables {
  const known = [NETWORK, ...programVariables(fields)];
  return pick((name, value) => {
    // No program is given this one, but one that is not confined could find it.
    if (name === forgeSettingsOf(fields).tokenEnv) return true;
    return matches(known, name)
      ? suggestsSecret(name) || /:.*@|\?.*=/.test(value)
      : fields.env.includes(name) && !BASICS.test(name) && !isPlainSetting(name, value);
  });
}

/** The environment of an agent's own program. An empty value in `vars` withholds a variable. */
export function baseEnvironment(fields: EnvironmentFields): Variables {
  return { ...pick((name) => isGivenTo(fields, name)), ...fields.vars };
}

/** The environment of `setup`, hooks and `verify`: the entry's `env` and `vars`, but never a model's key. */
export function commandEnvironment(fields: EnvironmentFields): Variables {
  const isKey = (name: string): boolean =>
    MODEL_KEYS.test(name) || (matches(cloudVariables(fields), name) && suggestsSecret(name));
  const wanted = (name: string): boolean => matches([BASICS, NETWORK], name) || fields.env.includes(name);
  return Object.fromEntries(
    Object.entries({ ...pick(wanted), ...fields.vars }).filter(([name]) => !isKey(name)),
  );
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
