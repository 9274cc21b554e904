import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path inside the installed package, whether this code runs from its source or from the build. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('rouse/package.json')), ...parts);
}
