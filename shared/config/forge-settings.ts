import type { ForgeFields } from './forge-fields.ts';

export const FORGE_DEFAULTS = { tokenEnv: 'ROUSE_FORGE_TOKEN', pollSeconds: 30 };

export type ForgeSettings = NonNullable<ForgeFields['forge']> & typeof FORGE_DEFAULTS;

export function forgeSettingsOf(entry: ForgeFields): ForgeSettings {
  return { ...FORGE_DEFAULTS, ...entry.forge };
}

/** Whoever has the token can merge, so no entry may hand it to its agent, `setup` or `verify`. */
export function tokenFaults(entries: readonly (ForgeFields & { label: string; env: string[] })[]): string[] {
  const tokens = new Set(entries.map((entry) => forgeSettingsOf(entry).tokenEnv));
  return entries.flatMap(({ label, env }) =>
    env
      .filter((name) => tokens.has(name))
      .map((name) => `${label}.env: ${name} holds the forge's token, which no agent may see`),
  );
}
