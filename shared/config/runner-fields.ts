import { z } from 'zod';
import { RUNNER_NAMES } from '../domain/runner-kinds.ts';

export const argv = z
  .array(z.string(), { error: 'expected an array of arguments, such as ["npm", "test"]' })
  .refine(([program]) => Boolean(program), 'expected the program as the first item');

/** The name of a variable that holds a secret. Capitals are required, so that a pasted secret is refused. */
export const secretVariable = z
  .string()
  .regex(/^[A-Z_][A-Z\d_]*$/, 'expected the name of a variable in capitals, not its value');

/** The fields of an entry in the agent map that choose its runner and set it up. */
export const runnerFields = z.object({
  runner: z
    .string()
    .toLowerCase()
    .pipe(z.enum(RUNNER_NAMES))
    .default('openclaw')
    .describe('The kind of program that runs'),
  gateway: z.boolean().default(false).describe("Use OpenClaw's gateway"),
  command: argv.optional().describe('The program and its arguments, for the command and acp runners'),
  args: z.array(z.string()).default([]).describe('More arguments for the program'),
  closeOnSuccess: z.boolean().default(false).describe('Exit status 0 closes the bead'),
  vars: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable'),
      z
        .union([z.string(), z.number(), z.boolean()], { error: 'expected text, a number, true or false' })
        .transform(String)
        .refine((value) => !value.includes('\0'), 'a variable cannot hold a NUL character'),
    )
    .default({})
    .describe('Plain settings, as names and values. Never masked'),
});
export type RunnerFields = z.infer<typeof runnerFields>;

export type Check = (holds: unknown, field: string, message: string) => void;

export function checkRunnerFields(fields: RunnerFields, check: Check): void {
  const { runner, command, closeOnSuccess, gateway } = fields;
  const takesCommand = runner === 'command' || runner === 'acp';
  check(!takesCommand || command, 'command', `the ${runner} runner needs it`);
  check(takesCommand || !command, 'command', 'it needs "runner": "command" or "acp"');
  check(runner === 'command' || !closeOnSuccess, 'closeOnSuccess', 'it needs "runner": "command"');
  check(runner === 'openclaw' || !gateway, 'gateway', 'it needs "runner": "openclaw"');
}
