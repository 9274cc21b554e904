// The user's git settings, as their own git sees them in their repository, and who gets which.
import { resolve } from 'node:path';
import which from 'which';
import { RouseError } from '../../../shared/support/errors.ts';
import { shellWord, withoutCredentials } from '../../../shared/support/text.ts';
import { confineMergeDriver } from '../sandbox/merge-driver.ts';
import type { Git } from './git.ts';

const PROBE = 'rouse.probe';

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
    const { stdout, stderr } = await git
      .configured([[PROBE, 'true']])
      .attempt(['config', '--list', '-z', '--show-scope']);
    const records = stdout.split('\0').slice(0, -1);
    // An older git would ignore the settings that Rouse hands it, and so commit files without their filters.
    if (!records.includes(`${PROBE}\ntrue`))
      throw new RouseError(
        'unavailable',
        `Cannot read git's settings. Rouse needs git 2.31 or later. ${stderr}`.trim(),
      );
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

  hasFilter(name: string): boolean {
    return ['clean', 'process'].some((step) => this.get(`filter.${name}.${step}`));
  }

  /**
   * For Rouse's own git. A filter that fails must stop it, where git would store the file unfiltered.
   * Filters start in `home`: in a workspace, `./clean.sh` or `python -m tool` would run what an agent wrote.
   * Merge drivers must start there, and are confined.
   */
  forRouse(home: string): Setting[] {
    const atHome = ([key, value]: Setting): Setting =>
      /^filter\.(?!lfs\.).+\.(?:clean|smudge|process)$/.test(key) && value !== ''
        ? [
            key,
            `cd ${shellWord(key.endsWith('.process') ? home : home.replaceAll('%', '%%'))} || exit; export GIT_WORK_TREE="$PWD"; ${value}`,
          ]
        : [key, value];
    const confined = ([key, value]: Setting): Setting =>
      /^merge\..+\.driver$/.test(key) ? [key, confineMergeDriver(value, [home])] : [key, value];
    const cleaners = this.all.flatMap(([key]) => /^(filter\..+)\.clean$/.exec(key)?.[1] ?? []);
    return [
      // A required filter needs both directions.
      ...cleaners.map((filter): Setting => [`${filter}.smudge`, 'cat']),
      ...this.all
        .filter(([key]) => !NOT_CARRIED.test(key))
        .map(atHome)
        .map(confined),
      ...cleaners.map((filter): Setting => [`${filter}.required`, 'true']),
      ...this.#promisors,
    ];
  }

  /** Each remote's name, and its address without a login. */
  get remotes(): [name: string, url: string][] {
    return this.all.flatMap(([key, url]): [string, string][] => {
      const name = /^remote\.(.+)\.url$/.exec(key)?.[1];
      return name ? [[name, withoutCredentials(url).replace(/\?.*/, '')]] : [];
    });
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
