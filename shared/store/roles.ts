import type { AgentMap } from '../config/agent-map.ts';
import { dailyAllowance, exhausted, midnight } from '../config/budget.ts';
import type { Failure } from '../domain/failure.ts';
import type { Pause, Spend } from '../domain/schemas/fleet.ts';
import { NO_SPEND, spendOf, sumOf, without } from '../domain/spend.ts';
import { MINUTE, SECOND } from '../support/time.ts';
import type { Activity } from './activity.ts';
import type { RunStore } from './runs.ts';
import type { StoredValue } from './stored-value.ts';

const FIRST_RETRY_MS = 30 * SECOND;
const LAST_RETRY_MS = 15 * MINUTE;

export interface RoleState {
  /** It has been started on this ledger before, with a model. */
  greeted?: boolean;
  /** A person's to lift. */
  held?: Pause;
  fault?: Pause & { strikes: number; until: number; guessed: boolean };
  /** What it had spent when a person gave it a fresh allowance for the day. */
  forgiven?: Partial<Spend> & { day: number };
}

/** Which roles may start runs. */
export class Roles {
  constructor(
    private readonly states: StoredValue<[string, RoleState][]>,
    private readonly activity: Activity,
    private readonly runs: RunStore,
  ) {}

  all(): Map<string, RoleState> {
    return new Map(this.states.get());
  }

  change(role: string, change: (state: RoleState) => RoleState): void {
    this.states.update((states) => {
      const all = new Map(states);
      return [...all.set(role, change(all.get(role) ?? {}))];
    });
  }

  pauses(agentMap: AgentMap): Map<string, Pause> {
    const states = this.all();
    const overspent = this.overspent(agentMap);
    const pauses = new Map<string, Pause>();
    for (const role of agentMap.roles.keys()) {
      const { held, fault } = states.get(role) ?? {};
      const faulted =
        fault && fault.until > Date.now()
          ? { kind: fault.kind, reason: fault.reason, until: fault.until }
          : undefined;
      const pause = held ?? faulted ?? overspent(role);
      if (pause) pauses.set(role, pause);
    }
    return pauses;
  }

  /** Tells whether a role has used up today's budget, counting its live runs and `starting` more. */
  overspent(agentMap: AgentMap): (role: string, starting?: number) => Pause | undefined {
    let today: ((role: string) => Spend) | undefined;
    return (role, starting = 0) => {
      const allowance = dailyAllowance(agentMap.roles.get(role) ?? []);
      if (Object.keys(allowance).length === 0) return undefined;
      const spent = (today ??= this.countedToday())(role);
      const limit = exhausted(allowance, { ...spent, runs: spent.runs + starting });
      return limit
        ? { kind: 'budget', reason: `It has used its budget for today: ${limit}`, until: midnight(1) }
        : undefined;
    };
  }

  fault(role: string, { message, pause }: Failure): void {
    const now = Date.now();
    this.change(role, (state) => {
      // Runs that fail together are one strike.
      const strikes = (state.fault?.strikes ?? 0) + Number((state.fault?.until ?? 0) <= now);
      const reset = pause?.until !== undefined && pause.until > now ? pause.until : undefined;
      const guess = now + Math.min(FIRST_RETRY_MS * 2 ** (strikes - 1), LAST_RETRY_MS);
      return {
        ...state,
        fault: { kind: 'fault', reason: message, strikes, until: reset ?? guess, guessed: !reset },
      };
    });
  }

  /** Clears a fault for which `isOver` holds. Returns whether there was one. */
  recover(role: string, isOver: (fault: NonNullable<RoleState['fault']>) => boolean): boolean {
    const fault = this.all().get(role)?.fault;
    if (!fault || !isOver(fault)) return false;
    this.change(role, (state) => ({ ...state, fault: undefined }));
    return true;
  }

  /** Lifts the pause that shows. A spent budget starts afresh for the rest of the day. */
  resume(role: string, pause: Pause): void {
    const spent = { ...(this.activity.spendByRole(midnight()).get(role) ?? NO_SPEND), day: midnight() };
    this.change(role, ({ greeted, forgiven }) => ({
      greeted,
      forgiven: pause.kind === 'budget' ? spent : forgiven,
    }));
  }

  /** What each role has used today, in finished runs and so far in live ones. */
  spentToday(): Map<string, Spend> {
    const spent = this.activity.spendByRole(midnight());
    for (const [role, run] of this.runs.liveUsage())
      spent.set(role, sumOf([spent.get(role) ?? NO_SPEND, spendOf(run)]));
    return spent;
  }

  /** The part of that which counts against a role's budget. */
  countedToday(): (role: string) => Spend {
    const [spent, states] = [this.spentToday(), this.all()];
    return (role) => {
      const { forgiven } = states.get(role) ?? {};
      return without(spent.get(role) ?? NO_SPEND, forgiven?.day === midnight() ? forgiven : {});
    };
  }
}
