import { exhausted, runAllowance } from '../../../shared/config/budget.ts';
import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Usage } from '../../../shared/domain/run.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import { NO_SPEND, spendOf, sumOf } from '../../../shared/domain/spend.ts';
import type { SharedBudget } from '../../../shared/protocol/operations/conversation.ts';

const WORDS = {
  run: 'The run was stopped at its budget (budget.perRun)',
  bead: 'The run was stopped, because the bead and all that it delegated have used their budget (budget.perBead)',
  day: 'The run was stopped, because its role has used its budget for today (budget.perDay)',
};

export interface Overrun {
  scope: keyof typeof WORDS;
  message: string;
}

/**
 * Watches a run's usage against its budgets. A run that is over one is stopped only when it is about to use
 * more: stopping an agent in its last words would save nothing, and would throw finished work away.
 */
export class Spending {
  usage: Usage | undefined;
  overrun: Overrun | undefined;
  #budgets: SharedBudget[] = [];
  #goesOn = false;

  constructor(
    private readonly agent: Agent,
    private readonly stop: () => void,
  ) {}

  used(usage: Usage): void {
    // A script shows no tool calls, so it is known to go on by reporting again.
    if (!isModel(this.agent)) this.#goesOn = this.usage !== undefined;
    this.usage = usage;
    this.#check();
  }

  saw({ type }: TranscriptEvent): void {
    if (type === 'message') this.#goesOn = false;
    if (type === 'tool_call' || type === 'tool_result' || type === 'note') this.#goesOn = true;
    this.#check();
  }

  share(budgets: SharedBudget[]): void {
    this.#budgets = budgets;
    if (isModel(this.agent)) this.#check();
  }

  #check(): void {
    if (!this.#goesOn || this.overrun) return;
    const own = spendOf({ runner: this.agent.runner, usage: this.usage });
    const budgets = [
      { scope: 'run', allowance: runAllowance(this.agent), spent: NO_SPEND } as const,
      ...this.#budgets,
    ];
    for (const { scope, allowance, spent } of budgets) {
      const limit = exhausted(allowance, sumOf([spent, own]));
      if (!limit) continue;
      this.overrun = { scope, message: `${WORDS[scope]}: ${limit}. Its work so far is kept.` };
      return this.stop();
    }
  }
}
