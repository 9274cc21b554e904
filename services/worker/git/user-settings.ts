// The user's git settings, as their own git sees them in their repository, and who gets which.
import { resolve } from 'node:path';
import which from 'which';
import type { Git } from './git.ts';

export type Setting = readonly [key: string, value: string];

/** What describes the layout of the user's own folder, or shapes output that Rouse parses. */
const NOT_CARRIED = new RegExp(
  '^(?:(?:extensions|include|includeif|branch|index|feature|status|color|alias|log|gc|push|safe|i18n)\\.' +
    '|core\\.(?:bare|worktree|repositoryformatversion|splitindex|untrackedcache|ignorestat|trustctime|checkstat' +
    '|filemode|sharedrepository|logallrefupdates)$' +
    '|(?:diff|fetch)\\.[^.]+$|remote\\..*\\.(?:fetch|push|mirror)$|lfs\\.storage$)',
);

/** What decides how files look in a work tree. It holds no address and no login. */
const SHAPES_FILES = new RegExp(
  '^(?:(?:filter|transcrypt)\\.|(?:diff|merge)\\..+\\.|merge\\.renormalize$' +
    '|core\\.(?:autocrlf|eol|safecrlf|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile' +
    '|checkroundtripencoding|sparsecheckout|sparsecheckoutcone)$)',
);

/** What `git lfs install` writes. */
const LFS_FILTER: Setting[] = [
  ['filter.lfs.clean', 'git-lfs clean -- %f'],
  ['filter.lfs.smudge', 'git-lfs smudge -- %f'],
  ['filter.lfs.process', 'git-lfs filter-process'],
  ['filter.lfs.required', 'true'],
];

/** Such a path starts at the top of the user's checkout, where Rouse's git does not run. */
function isRelativePath(key: string, value: string): boolean {
  if (/^remote\..+\.(?:push)?url$/.test(key)) return /^\.\.?(?:\/|$)/.test(value);
  return /^core\.(?:excludes|attributes)file$/.test(key) && /^[^/~]/.test(value);
}

export class UserSettings {
  private constructor(private readonly all: Setting[]) {}

  /** `git` runs in the user's repository, so that its conditional includes apply. */
  static async read(git: Git, more: Setting[] = []): Promise<UserSettings> {
    const records = await git.list(['config', '--list', '-z', '--show-scope']);
    const all: Setting[] = [];
    for (let index = 0; index < records.length; index += 2) {
      const [, key = '', value = 'true'] = /^([^\n]*)(?:\n([^]*))?$/.exec(records[index + 1] ?? '') ?? [];
      // That one is Rouse's own, and would hide the user's.
      if (records[index] !== 'command' || key !== 'core.hookspath')
        all.push([key, isRelativePath(key, value) ? resolve(git.cwd, value) : value]);
    }
    const needsLfs = !all.some(([key]) => key.startsWith('filter.lfs.')) && hasLfs();
    return new UserSettings([...(needsLfs ? LFS_FILTER : []), ...all, ...more]);
  }

  get(key: string): string | undefined {
    return this.all.findLast(([name]) => name === key)?.[1];
  }

  isOn(key: string): boolean {
    return /^(?:true|yes|on|1)$/i.test(this.get(key) ?? '');
  }

  /** Whether the repository is a partial clone, which fetches missing objects as it needs them. */
  get isPartial(): boolean {
    return this.#promisors.length > 0;
  }

  hasFilter(name: string): boolean {
    return ['clean', 'process'].some((step) => this.get(`filter.${name}.${step}`));
  }

  /** For Rouse's own git. A filter that fails must stop it, where git would store the file unfiltered. */
  get forRouse(): Setting[] {
    const cleaners = this.all.flatMap(([key]) => /^(filter\..+)\.clean$/.exec(key)?.[1] ?? []);
    return [
      // A required filter needs both directions.
      ...cleaners.map((filter): Setting => [`${filter}.smudge`, 'cat']),
      ...this.all.filter(([key]) => !NOT_CARRIED.test(key)),
      ...cleaners.map((filter): Setting => [`${filter}.required`, 'true']),
      ...this.#promisors,
    ];
  }

  /** For the `.git` that an agent sees. */
  get forWorkTree(): Setting[] {
    return [...this.all.filter(([key]) => SHAPES_FILES.test(key)), ...this.#promisors];
  }

  get #promisors(): Setting[] {
    const named = this.get('extensions.partialclone');
    const marked = this.all.filter(([key]) => /^remote\..+\.promisor$/.test(key) && this.isOn(key));
    return named ? [...marked, [`remote.${named}.promisor`, 'true']] : marked;
  }
}

export function hasLfs(): boolean {
  return which.sync('git-lfs', { nothrow: true }) !== null;
}
