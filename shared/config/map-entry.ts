import { z } from 'zod';
import { startsProcess } from '../domain/runner-kinds.ts';
import { argv, checkRunnerFields, runnerFields, type Check } from './runner-fields.ts';

const name = z.string().trim().min(1);
const count = z.int().min(1);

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
    ...runnerFields.shape,
    soul: name.optional(),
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
    const check: Check = (holds, field, message) => {
      if (!holds) issues.push({ code: 'custom', input: value, path: [field], message });
    };
    const { runner } = value;
    checkRunnerFields(value, check);
    check(value.repo ?? !value.merge, 'merge', 'it needs "repo"');
    check(startsProcess(value) || !value.repo, 'repo', `the ${runner} runner has no checkout`);
    check(startsProcess(value) || !value.verify, 'verify', `the ${runner} runner runs no check`);
  });

/** An entry with its key and role filled in, and its paths made absolute. */
export type Agent = z.infer<typeof entrySchema> & {
  label: string;
  role: string;
  soul: string;
  /** The folder of the map that it came from. */
  mapDir: string;
};
