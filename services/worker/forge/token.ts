import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ForgeFields } from '../../../shared/config/forge-fields.ts';
import { forgeSettingsOf } from '../../../shared/config/forge-settings.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Repository } from '../git/repository.ts';

const MAX_SEARCHED_BYTES = 256 * 2 ** 10;

export function forgeToken(entry: ForgeFields): string | undefined {
  return process.env[forgeSettingsOf(entry).tokenEnv]?.trim() || undefined;
}

/** People keep tokens in `.env`, which is also the file that workspaces are most often given. */
export function refuseCopiedToken({ local }: Repository, paths: string[], entry: ForgeFields): void {
  const token = forgeToken(entry);
  if (!token) return;
  const found = paths.find((path) => {
    const file = join(local?.top ?? '', path);
    return statSync(file).size <= MAX_SEARCHED_BYTES && readFileSync(file).includes(token);
  });
  if (found)
    throw new RouseError(
      'unavailable',
      `${found} is copied into workspaces, and holds the value of ${forgeSettingsOf(entry).tokenEnv}, which no agent may see. Keep that in another file.`,
    );
}
