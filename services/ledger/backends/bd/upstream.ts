import { StoredValue } from '../../../../shared/store/stored-value.ts';
import type { View } from '../../../../shared/store/view/view.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import type { Service } from '../../../../shared/support/loop.ts';
import type { Upstream } from '../upstream.ts';
import { watchHints } from './hints.ts';
import { bdFailure, BdProgram } from './program.ts';
import { parseVersion, SINCE, supports, type Feature } from './versions.ts';

interface Known {
  /** The binary's fingerprint. */
  of: string;
  number: string;
}

/** The user's bd program, together with its version and the features that follow from that. */
export class BdUpstream extends BdProgram implements Upstream {
  listing = { at: -Infinity, ms: 0 };
  #known: Known | undefined;

  constructor(
    private readonly view: View,
    ...program: ConstructorParameters<typeof BdProgram>
  ) {
    super(...program);
  }

  get version(): string | undefined {
    return this.#known?.number;
  }

  /** Finds bd's version, which is stored until the binary changes. Throws for one that is too old to be safe. */
  async checkVersion(): Promise<void> {
    const stored = new StoredValue<Known>(this.view.db, 'bd', 'ledger.view_facts');
    const of = this.fingerprint();
    this.#known ??= stored.get();
    if (this.#known?.of === of) return;
    const result = await this.call({ args: ['version'] });
    if (result.status !== 0) throw bdFailure('version', result);
    stored.set((this.#known = { of, number: parseVersion(result.stdout) }));
  }

  supports(feature: Feature): boolean {
    return supports(this.version ?? '0', feature);
  }

  requireFeature(feature: Feature): void {
    if (this.supports(feature)) return;
    throw new RouseError(
      'invalid',
      `This needs bd's ${feature}, which came in ${SINCE[feature]}. You have bd ${this.version}.`,
    );
  }

  watch(onHint: (newId?: string) => void): Service {
    return watchHints(this, this.view, onHint);
  }

  async renewClaims(claims: readonly { id: string; actor: string }[]): Promise<void> {
    if (!this.supports('leases')) return;
    for (const { id, actor } of claims) await this.call({ args: ['heartbeat', '--', id], actor });
  }
}
