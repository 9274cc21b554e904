import type { Bead } from '../../../../shared/domain/bead.ts';
import type { View } from '../../../../shared/store/view/view.ts';
import type { BdCall, BdResult } from '../upstream.ts';
import type { Mirror } from './mirror.ts';
import { bdFailure } from './program.ts';
import { beadsIn } from './reader.ts';
import type { BdUpstream } from './upstream.ts';

/** Whether a bead is as a write should have left it. */
export type Settled = (bead: Bead) => boolean;

/** Writes to many beads at once. bd's exit status proves little, so each write is judged by reading back. */
export class BdWrites {
  constructor(
    readonly bd: BdUpstream,
    readonly view: View,
    readonly mirror: Mirror,
  ) {}

  /** Runs `bd update` on these beads. Where bd can, it skips a bead that has changed since the view read it. */
  async update(ids: readonly string[], flags: string[], actor: string, settled: Settled): Promise<void> {
    for (const group of Map.groupBy(ids, (id) => this.#guards(id).join('\0')).values()) {
      const args = ['update', ...flags, ...this.#guards(group[0] as string)];
      for (const some of this.bd.pace.split(group, 'write'))
        await this.confirm(some, 'update', await this.call(some, { args, actor }), settled);
    }
  }

  /** One call of `bd update` or `bd close`. It needs an id, or bd would act on the bead that it last touched. */
  call(ids: readonly string[], { args, actor, stdin }: BdCall): Promise<BdResult> {
    return this.bd.call({
      args: [...args, '--json', '--', ...ids],
      actor,
      stdin,
      workload: { kind: args[0] === 'close' ? 'close' : 'update', ids: ids.length },
    });
  }

  /** Brings the view up to date with a write. It throws unless each bead is then settled, or no longer exists. */
  async confirm(ids: readonly string[], command: string, result: BdResult, settled: Settled): Promise<void> {
    const printed = beadsIn(result) ?? [];
    this.mirror.absorb(printed);
    const confirmed = new Set(printed.filter(settled).map(({ id }) => id));
    const unsure = ids.filter((id) => !confirmed.has(id));
    await this.mirror.refresh(unsure);
    const unchanged = (bead: Bead | undefined): boolean => bead !== undefined && !settled(bead);
    if (unsure.some((id) => unchanged(this.view.bead(id)))) throw bdFailure(command, result);
  }

  #guards(id: string): string[] {
    const bead = this.bd.supports('guardedUpdate') ? this.view.bead(id) : undefined;
    return bead ? [`--if-status=${bead.status}`, `--if-assignee=${bead.assignee ?? ''}`] : [];
  }
}
