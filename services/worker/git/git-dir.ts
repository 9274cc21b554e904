// Makes git folders by hand, as gitrepository-layout(5) describes them. That takes no process and no template.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Setting } from './user-settings.ts';

/** Contents by path. An undefined file is removed. */
export type GitFiles = Record<string, string | Buffer | undefined>;

export interface GitDirOptions {
  objectFormat: string;
  /** Object folders to borrow from. */
  alternates: string[];
  settings: Setting[];
  /** Must include HEAD. */
  files: GitFiles;
}

export function readIfThere(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function configLine([key, value]: Setting): string {
  const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')];
  const subsection = first < last ? ` ${quoted(key.slice(first + 1, last))}` : '';
  return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quoted(value)}\n`;
}

/** Each file is replaced whole and only if it differs, since other processes may be using the folder. */
export function writeGitFiles(dir: string, files: GitFiles): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    if (content === undefined) rmSync(file, { force: true });
    else if (!readIfThere(file)?.equals(Buffer.from(content))) {
      const draft = `${file}.${process.pid}.lock`;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(draft, content);
      renameSync(draft, file);
    }
  }
}

export function writeGitDir(dir: string, { objectFormat, alternates, settings, files }: GitDirOptions): void {
  for (const folder of ['objects/pack', 'refs/heads', 'refs/tags'])
    mkdirSync(join(dir, folder), { recursive: true });
  const format: Setting[] =
    objectFormat === 'sha1'
      ? [['core.repositoryformatversion', '0']]
      : [
          ['core.repositoryformatversion', '1'],
          ['extensions.objectformat', objectFormat],
        ];
  writeGitFiles(dir, {
    config: [...format, ...settings].map(configLine).join(''),
    'objects/info/alternates': alternates.map((path) => `${path}\n`).join(''),
    ...files,
  });
}
