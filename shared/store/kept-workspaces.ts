import type { KeptWorkspace } from '../domain/schemas/workspaces.ts';
import type { Database } from './database.ts';
import { StoredValue } from './stored-value.ts';

interface Noted extends KeptWorkspace {
  /** Names the folder of workspaces that holds it, which may outlive a container's host name. */
  site: string;
  /** `prune` has let it go, and its worker has yet to remove it. */
  discarded?: true;
}

const shown = ({ site: _site, discarded: _discarded, ...kept }: Noted): KeptWorkspace => kept;

/** What workers have reported of the workspaces that they keep. The folders themselves are on the workers' hosts. */
export class KeptWorkspaces {
  readonly #noted: StoredValue<Noted[]>;

  constructor(private readonly db: Database) {
    this.#noted = new StoredValue(db, 'kept workspaces');
  }

  list(): KeptWorkspace[] {
    return (this.#noted.get() ?? []).filter(({ discarded }) => !discarded).map(shown);
  }

  /** Replaces what is known of one site, and returns the runs whose workspaces it is to remove. */
  report(site: string, kept: KeptWorkspace[]): string[] {
    return this.db.transaction(() => {
      const before = this.#noted.get() ?? [];
      const discarded = new Set(before.filter((each) => each.discarded).map(({ runId }) => runId));
      const own = kept.map((each): Noted => ({
        ...each,
        site,
        discarded: discarded.has(each.runId) || undefined,
      }));
      // Workers report at every sweep, and an idle fleet should write nothing.
      const known = before.filter((each) => each.site === site);
      if (JSON.stringify(known) !== JSON.stringify(own))
        this.#noted.set([...before.filter((each) => each.site !== site), ...own]);
      return own.filter((each) => each.discarded).map(({ runId }) => runId);
    });
  }

  /** Lets go of those that were kept before a time, and returns them. */
  discard(before: number, dryRun = false): KeptWorkspace[] {
    const isOld = ({ keptAt }: KeptWorkspace): boolean => Date.parse(keptAt) < before;
    return this.db.transaction(() => {
      const old = this.list().filter(isOld);
      if (!dryRun && old.length > 0)
        this.#noted.update((all = []) =>
          all.map((each) => (isOld(each) ? { ...each, discarded: true } : each)),
        );
      return old;
    });
  }
}
