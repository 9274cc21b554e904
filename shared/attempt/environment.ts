import type { Agent } from '../team/entry.ts';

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
