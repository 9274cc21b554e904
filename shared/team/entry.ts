import { z } from 'zod';
import { RUNNER_NAMES, startsProcess } from '../runners/catalog.ts';

const name = z.string().trim().min(1);
const count = z.int().min(1);
const argv = z
  .array(z.string(), { error: 'expected an array of arguments, such as ["npm", "test"]' })
  .refine(([program]) => Boolean(program), 'expected the program as the first item');

const allowance = z.strictObject({
  runs: count.optional(),
  tokens: count.optional(),
  dollars: z.number().positive().optional(),
});
export type Allowance = z.infer<typeof allowance>;

/** One entry of the agent map. docs/agent-map.md explains each field. */
export const entrySchema = z
  .strictObject({
    agentId: name,
    actor: name,
    role: name.optional(),
    runner: z.string().toLowerCase().pipe(z.enum(RUNNER_NAMES)).default('openclaw'),
    gateway: z.boolean().default(false),
    command: argv.optional(),
    args: z.array(z.string()).default([]),
    soul: name.optional(),
    closeOnSuccess: z.boolean().default(false),
    concurrency: count.max(1024).default(2),
    timeoutSeconds: z.number().positive().max(604_800).default(1800),
    maxAttempts: count.default(3),
    backoffSeconds: z.number().min(0).default(5),
    env: z
      .array(z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable, not its value'))
      .default([]),
    repo: name.optional(),
    merge: name.optional(),
    verify: argv.optional(),
    answeredBy: name.optional(),
    budget: z.strictObject({ perDay: allowance.default({}), perBead: allowance.default({}) }).prefault({}),
    limits: z
      .strictObject({
        handoffs: count.default(5),
        questions: count.default(5),
        created: z.int().min(0).default(50),
        depth: z.int().min(0).default(3),
      })
      .prefault({}),
  })
  .check(({ value, issues }) => {
    const demand = (holds: unknown, field: string, message: string): void => {
      if (!holds) issues.push({ code: 'custom', input: value, path: [field], message });
    };
    const { runner } = value;
    demand(runner !== 'command' || value.command, 'command', 'the command runner needs it');
    demand(runner === 'command' || !value.command, 'command', 'it needs "runner": "command"');
    demand(runner === 'command' || !value.closeOnSuccess, 'closeOnSuccess', 'it needs "runner": "command"');
    demand(runner === 'openclaw' || !value.gateway, 'gateway', 'it needs "runner": "openclaw"');
    demand(value.repo ?? !value.merge, 'merge', 'it needs "repo"');
    demand(startsProcess(value) || !value.repo, 'repo', `the ${runner} runner has no checkout`);
    demand(startsProcess(value) || !value.verify, 'verify', `the ${runner} runner runs no check`);
  });

/** An entry with its key and role filled in, and its paths made absolute. */
export type Agent = z.infer<typeof entrySchema> & {
  label: string;
  role: string;
  soul: string;
  /** The folder of the map that it came from. */
  mapDir: string;
};
