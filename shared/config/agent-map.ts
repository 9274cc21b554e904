import { sameLabel, TRIAGE_LABEL } from '../domain/labels.ts';
import { unique } from '../support/lists.ts';
import type { Agent } from './map-entry.ts';
import type { Receiver } from './notify-fields.ts';
import type { Schedule } from './schedule-fields.ts';

export interface Routable {
  labels?: readonly string[];
  assignee?: string;
}

/** The most labels that, each used once and joined by `-`, spell the key; 0 if none do. */
function spell(key: string, labels: readonly string[]): number {
  let most = 0;
  for (const label of labels) {
    if (key === label) most = Math.max(most, 1);
    if (!key.startsWith(`${label}-`)) continue;
    const rest = spell(
      key.slice(label.length + 1),
      labels.filter((other) => other !== label),
    );
    if (rest > 0) most = Math.max(most, rest + 1);
  }
  return most;
}

/** The agents of a map, and which of them a bead wakes. Labels match in any letter case. */
export class AgentMap {
  readonly roles: ReadonlyMap<string, Agent[]>;
  readonly #byLabel: ReadonlyMap<string, Agent>;

  constructor(
    readonly agents: readonly Agent[],
    /** The folder of the map's file. */
    readonly dir: string,
    readonly file: string,
    readonly receivers: readonly Receiver[] = [],
    readonly schedules: readonly Schedule[] = [],
  ) {
    this.roles = Map.groupBy(agents, ({ role }) => role);
    this.#byLabel = new Map(agents.map((agent) => [agent.label.toLowerCase(), agent]));
  }

  /** The roles whose beads go to the HWLAB manager. */
  get hwlabRoles(): string[] {
    return [...this.roles.keys()].filter((role) => this.firstAgent(role)?.runner === 'hwlab');
  }

  /** The roles that have workers of their own. */
  get workerRoles(): string[] {
    return [...this.roles.keys()].filter((role) => this.firstAgent(role)?.runner !== 'hwlab');
  }

  /** The same map, with each agent changed. */
  withAgents(change: (agent: Agent) => Agent): AgentMap {
    return new AgentMap(this.agents.map(change), this.dir, this.file, this.receivers, this.schedules);
  }

  agent(label: string): Agent | undefined {
    return this.#byLabel.get(label.toLowerCase());
  }

  /** A role's first entry, which sets its slots. */
  firstAgent(role: string): Agent | undefined {
    return this.roles.get(role)?.[0];
  }

  /** The agent for a WAKE line's label. */
  agentForWake(label: string): Agent | undefined {
    return this.agent(label) ?? this.agents.find((agent) => sameLabel(agent.label, label));
  }

  /** The agents to wake, at most one in each role. */
  route({ labels = [], assignee }: Routable): Agent[] {
    const byLabels = this.#routeLabels(unique(labels.map((label) => label.toLowerCase())));
    if (!assignee) return byLabels;
    const owner = [...byLabels, ...this.agents].find(({ actor }) => actor === assignee);
    return owner ? [owner] : [];
  }

  #routeLabels(labels: string[]): Agent[] {
    if (labels.length === 0) return this.#routeLabels([TRIAGE_LABEL]);
    let compound: Agent | undefined;
    let most = 1;
    for (const [key, agent] of labels.length > 1 ? this.#byLabel : []) {
      const used = spell(key, labels);
      if (used > most) [compound, most] = [agent, used];
    }
    if (compound) return [compound];
    const mapped = labels.sort().flatMap((label) => this.#byLabel.get(label) ?? []);
    return mapped.filter((agent, index) => mapped.findIndex(({ role }) => role === agent.role) === index);
  }
}
