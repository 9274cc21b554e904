// Package managers run what is in their caches. So confined programs get caches of Rouse's own, and checks their own again.
import { join } from 'node:path';
import type { PoolKind } from '../workspace/pool.ts';

/** XDG_CACHE_HOME covers pip, uv, Poetry, Go's builds, Deno, Corepack, Playwright and pre-commit. */
const FOLDER_OF_VARIABLE = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  pnpm_config_store_dir: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  UV_PYTHON_INSTALL_DIR: 'uv-python',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
};

export const cacheFolder = (workDir: string, kind: PoolKind): string => join(workDir, 'caches', kind);

export function cacheVariables(folder: string): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(FOLDER_OF_VARIABLE).map(([name, own]) => [name, join(folder, own)])),
    // The cache and the workspace are separate mounts, which no hard link can cross.
    UV_LINK_MODE: 'copy',
  };
}

/** For the tools that take no variable, as texts by their paths in the home folder. */
export function cacheSettings(folder: string): Record<string, string> {
  const asXml = (text: string): string => text.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return {
    // Before version 11, pnpm would otherwise make its store inside the workspace.
    '.config/pnpm/rc': `store-dir=${JSON.stringify(join(folder, 'pnpm'))}\n`,
    '.m2/settings.xml': `<settings><localRepository>${asXml(join(folder, 'maven'))}</localRepository></settings>\n`,
  };
}
