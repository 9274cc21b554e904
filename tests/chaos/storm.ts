// Deals out the faults, and paces the beads so that each fault strikes while there is work in flight.
import { setTimeout as sleep } from 'node:timers/promises';
import { dealer, type Dice } from './dice.ts';
import { LEASE_MS, type Fault, type Targets } from './faults.ts';
import { PERSONAL } from './graph.ts';

/** Longer than the wait for a remote, a salvage or a paused role. */
const STALLED_MS = 90_000;
/** So many beads are kept for the last aimed faults. */
const RESERVE = 16;
/** The faults may be so many beads ahead of the agents. */
const SLACK = 16;
const FAULTS_PER_ACT = 3;

/** Waits until `isDone`. Gives false once `progress` has not changed for a long time. */
export async function unlessStalled(isDone: () => unknown, progress: () => unknown, pollMs = 200) {
  for (let seen: unknown, movedAt = Date.now(); Date.now() - movedAt < STALLED_MS; await sleep(pollMs)) {
    if (await isDone()) return true;
    const now = progress();
    if (now !== seen) [seen, movedAt] = [now, Date.now()];
  }
  return false;
}

export interface StormOptions {
  beads: number;
  faults: number;
  say?(line: string): void;
}

/** Returns the names of the faults that struck. One that misses is made up for, up to as many tries again. */
export async function storm(all: Fault[], { stage, person }: Targets, options: StormOptions, roll: Dice) {
  const deal = dealer([...Map.groupBy(all, ({ name }) => name).values()], roll);
  const active = new Map<string, Promise<unknown>>();
  const struck: string[] = [];
  const errors: unknown[] = [];
  let [tickets, underWay] = [0, 0];
  const admitUpTo = (count: number) => {
    stage.admit(Math.max(0, count - tickets));
    tickets = Math.max(tickets, count);
  };
  /** An aimed fault needs work to come its way. */
  const whileWorking = async (waiting: unknown) => {
    const timer = setInterval(() => stage.admitted() >= tickets && admitUpTo(tickets + 1), 1500);
    await Promise.resolve(waiting).finally(() => clearInterval(timer));
  };
  const start = (target: string, work: Promise<unknown>) =>
    active.set(
      target,
      work.catch((error: unknown) => errors.push(error)).finally(() => active.delete(target)),
    );

  for (let n = 0; n < 2 * options.faults && struck.length < options.faults && errors.length === 0; n++) {
    const choices = deal();
    const [fault, ms, lead] = [choices[roll(choices.length)]!, roll(2 * LEASE_MS), roll(500)];
    await whileWorking(active.get(fault.target));
    const goal = Math.min(tickets, options.beads) - SLACK;
    if (!(await unlessStalled(() => stage.admitted() >= goal, stage.admitted))) break;
    admitUpTo(Math.floor(((struck.length + ++underWay) * (options.beads - RESERVE)) / options.faults));
    if (n % FAULTS_PER_ACT === 0 && !active.has('person')) start('person', person.act());
    // A person's command, beside the fleet.
    const command = person.rouse('show', PERSONAL.id);
    await sleep(lead);
    const striking = fault.strike(ms).then((result) => {
      underWay--;
      if (result !== false) struck.push(fault.name);
      const progress = `${struck.length}/${options.faults} ${new Date().toISOString()}`;
      const how = `${fault.target}, ${result === false ? 'missed' : `${ms} ms`}`;
      options.say?.(`${progress} ${fault.name} (${how}); ${stage.admitted()} beads begun`);
    });
    start(fault.target, Promise.all([striking, command]));
    await sleep(500);
    if (struck.length + underWay === options.faults) await whileWorking(Promise.all(active.values()));
  }
  await Promise.all(active.values());
  // A ticket is lost if its agent is killed just as it takes it.
  admitUpTo(2 * options.beads);
  if (errors.length > 0) throw errors[0];
  return struck;
}
