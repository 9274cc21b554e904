import { z } from 'zod';
import { RUNNER_NAMES } from '../domain/runner-kinds.ts';

export const argv = z
  .array(z.string(), { error: 'expected an array of arguments, such as ["npm", "test"]' })
  .refine(([program]) => Boolean(program), 'expected the program as the first item');

/** The fields of an entry in the agent map that choose its runner and set it up. */
export const runnerFields = z.object({
  runner: z.string().toLowerCase().pipe(z.enum(RUNNER_NAMES)).default('openclaw'),
  gateway: z.boolean().default(false),
  command: argv.optional(),
  args: z.array(z.string()).default([]),
  closeOnSuccess: z.boolean().default(false),
  vars: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable'),
      z
        .union([z.string(), z.number(), z.boolean()], { error: 'expected text, a number, true or false' })
        .transform(String)
        .refine((value) => !value.includes('\0'), 'a variable cannot hold a NUL character'),
    )
    .default({}),
});
export type RunnerFields = z.infer<typeof runnerFields>;

export type Check = (holds: unknown, field: string, message: string) => void;

export function checkRunnerFields(fields: RunnerFields, check: Check): void {
  const { runner, command, closeOnSuccess, gateway } = fields;
  check(runner !== 'command' || command, 'command', 'the command runner needs it');
  check(runner === 'command' || !command, 'command', 'it needs "runner": "command"');
  check(runner === 'command' || !closeOnSuccess, 'closeOnSuccess', 'it needs "runner": "command"');
  check(runner === 'openclaw' || !gateway, 'gateway', 'it needs "runner": "openclaw"');
}
