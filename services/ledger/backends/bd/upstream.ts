import type { View } from '../../../../shared/store/view/view.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import type { Service } from '../../../../shared/support/loop.ts';
import type { Upstream } from '../upstream.ts';
import { watchHints } from './hints.ts';
import { bdFailure, BdProgram } from './program.ts';
import { refuseHarmfulSetup, usesEmbeddedDolt } from './setup.ts';
import {
  knownVersion,
  parseVersion,
  supports,
  VERSIONS,
  type Feature,
  type KnownVersion,
} from './versions.ts';

/** The user's bd program, together with its version and the features that follow from that. */
export class BdUpstream extends BdProgram implements Upstream {
  listing = { at: -Infinity, ms: 0 };
  #known: KnownVersion | undefined;

  constructor(
    private readonly view: View,
    ...program: ConstructorParameters<typeof BdProgram>
  ) {
    super(...program);
  }

  get version(): string | undefined {
    return this.#known?.number;
  }

  /** Throws for a version or a set-up that is not safe to use. */
  async checkSetup(): Promise<void> {
    const version = await this.#findVersion();
    refuseHarmfulSetup(this.beadsDir, version);
    this.pace.isEmbedded = usesEmbeddedDolt(this.beadsDir, version);
  }

  supports(feature: Feature): boolean {
    return supports(this.version, feature);
  }

  requireFeature(feature: Feature): void {
    if (this.supports(feature)) return;
    throw new RouseError(
      'invalid',
      `This needs bd's ${feature}, which came in ${VERSIONS[feature][0]}. You have bd ${this.version}.`,
    );
  }

  watch(onHint: (newId?: string) => void): Service {
    return watchHints(this, this.view, onHint);
  }

  /** The version is stored until the binary changes. */
  async #findVersion(): Promise<string> {
    const stored = knownVersion(this.view);
    const of = this.fingerprint();
    this.#known ??= stored.get();
    if (this.#known?.of === of) return this.#known.number;
    const result = await this.call({ args: ['version'] });
    if (result.status !== 0) throw bdFailure('version', result);
    stored.set((this.#known = { of, number: parseVersion(result.stdout) }));
    return this.#known.number;
  }
}
