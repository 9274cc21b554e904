import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { PERSON } from '../domain/review.ts';
import { RouseError } from '../support/errors.ts';
import { isObject, type JsonObject } from '../support/json-object.ts';
import { AgentMap } from './agent-map.ts';
import { tokenFaults } from './forge-settings.ts';
import { readJsonFile } from './json-file.ts';
import { withDefaults } from './map-defaults.ts';
import { entryFields, entrySchema, type Agent, type Entry } from './map-entry.ts';
import { notifyField, receiverFaults, receiverOf } from './notify-fields.ts';
import { resolvePaths } from './policy.ts';
import { scheduleOf, schedulesField } from './schedule-fields.ts';

const MAX_MAP_BYTES = 2 ** 20;

/** The keys that start with `$`, and so are no labels. */
const settingsSchema = z.strictObject({
  $schema: z.string().optional().describe('Tells an editor where the JSON Schema of this file is'),
  $defaults: entryFields.partial().optional().describe('Fields for every entry that they fit'),
  $notify: notifyField.optional(),
  $schedules: schedulesField.optional(),
});

const entriesSchema = z.record(z.string().trim().min(1), entrySchema);

/** The JSON Schema of the map's file, for editors. No field is required in it, since `$defaults` may give any. */
export function mapJsonSchema(): object {
  const fields = Object.entries(entryFields.shape).map(
    ([field, schema]) => [field, schema.nullish()] as const,
  );
  return z.toJSONSchema(settingsSchema.catchall(z.strictObject(Object.fromEntries(fields))), {
    target: 'draft-7',
    io: 'input',
    // A name that may be typed in any letter case is offered in its usual one.
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodPipe && zodSchema.out instanceof z.ZodEnum)
        jsonSchema.examples = zodSchema.out.options;
    },
  });
}

function agentsOf(entries: Record<string, Entry>, mapDir: string): Agent[] {
  const roles = new Map<string, string>();
  return Object.entries(entries).map(([label, entry]) => {
    const role = entry.role ?? roles.get(entry.agentId) ?? label;
    roles.getOrInsert(entry.agentId, role);
    return resolvePaths({ ...entry, label, role }, mapDir);
  });
}

function faultsOf(agentMap: AgentMap): string[] {
  if (agentMap.agents.length === 0) return ['it has no agents'];
  return agentMap.agents.flatMap((agent) => {
    const { label, role, answeredBy, review } = agent;
    const faults: string[] = [];
    if (agentMap.agent(label) !== agent)
      faults.push(`${label}: another key differs from it only in letter case`);
    const other = agentMap.agents.find(
      ({ repo, merge }) => merge && repo === agent.repo && merge === agent.merge,
    );
    if (other && (other.base !== agent.base || other.deliver !== agent.deliver))
      faults.push(
        `${label}.base: it lands on ${agent.merge} as '${other.label}' does, so both need the same base and deliver`,
      );
    if (answeredBy && !agentMap.roles.has(answeredBy))
      faults.push(`${label}.answeredBy: there is no role '${answeredBy}'`);
    if (review && review !== PERSON && !agentMap.roles.has(review))
      faults.push(`${label}.review: there is no role '${review}'. Name one, or "${PERSON}"`);
    if ((agent.runner === 'hwlab') !== (agentMap.firstAgent(role)?.runner === 'hwlab')) {
      faults.push(`${label}.runner: the role '${role}' cannot mix hwlab with other runners`);
    }
    return faults;
  });
}

export function loadAgentMap(file: string): AgentMap {
  const invalid = (faults: string[]): RouseError =>
    new RouseError('invalid', `The agent map ${file} is not valid: ${faults.join('; ')}`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new RouseError('invalid', `There is no agent map at ${file}. Run 'rouse init', or give --map.`);
  if (stats.size > MAX_MAP_BYTES) throw invalid(['it is larger than 1 MiB']);
  const parse = <T>(schema: z.ZodType<T>, value: unknown): T => {
    const parsed = schema.safeParse(value, {
      error: (issue) => (issue.input === undefined ? 'it is required' : undefined),
    });
    if (parsed.success) return parsed.data;
    throw invalid(
      parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')),
    );
  };

  const json = readJsonFile(file);
  if (!isObject(json)) throw invalid(['expected an object that maps labels to agents']);
  const pairs = Object.entries(json);
  const { $notify = [], $schedules = [] } = parse(
    settingsSchema,
    Object.fromEntries(pairs.filter(([key]) => key.startsWith('$'))),
  );
  const defaults = (json.$defaults ?? {}) as JsonObject;
  const written = pairs.filter(([key]) => !key.startsWith('$'));
  const filled = written.map(
    ([label, own]) => [label, isObject(own) ? withDefaults(defaults, own) : own] as const,
  );
  const mapDir = dirname(resolve(file));
  const agentMap = new AgentMap(
    agentsOf(parse(entriesSchema, Object.fromEntries(filled)), mapDir),
    mapDir,
    resolve(file),
    $notify.map((fields) => receiverOf(fields, mapDir)),
    $schedules.map(scheduleOf),
  );

  const mentions = (field: string): boolean =>
    [...written, ...filled].some(([, entry]) => field in (entry as JsonObject));
  const unused = Object.keys(defaults).filter((field) => !mentions(field));
  const faults = [
    ...faultsOf(agentMap),
    ...tokenFaults(agentMap.agents),
    ...receiverFaults(agentMap.receivers, agentMap.agents),
    ...unused.map((field) => `$defaults.${field}: it fits no entry`),
  ];
  if (faults.length > 0) throw invalid(faults);
  return agentMap;
}
