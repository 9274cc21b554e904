import { z } from 'zod';
import { startsProcess } from '../domain/runner-kinds.ts';
import { allowance, retryFields } from '../domain/schemas/policy.ts';
import { forgeFields } from './forge-fields.ts';
import { checkLandingFields, landingFields } from './landing-fields.ts';
import { argv, checkRunnerFields, runnerFields, type Check } from './runner-fields.ts';
import { sandboxFields } from './sandbox-fields.ts';
import { checkWorkspaceFields, workspaceFields } from './workspace-fields.ts';

const name = z.string().trim().min(1);

/** The fields of one entry of the agent map. docs/agent-map.md explains each. */
export const entryFields = z.strictObject({
  agentId: name.describe('Who runs'),
  actor: name.describe('The name that the ledger records'),
  role: name.optional().describe('Entries of one role share a queue, slots and a budget'),
  ...runnerFields.shape,
  soul: name.optional().describe('The file that opens each prompt; ROLE/SOUL.md unless given'),
  concurrency: z.int().min(1).max(1024).default(2).describe('Slots in each replica'),
  timeoutSeconds: z
    .number()
    .positive()
    .max(604_800)
    .default(1800)
    .describe('For the agent, and again for each check'),
  env: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable, not its value'))
    .default([])
    .describe('Names of variables that the agent may see. Their values are masked'),
  repo: name.optional().describe('A git repository, as a path or a URL'),
  merge: name.optional().describe('The branch on which finished work lands'),
  verify: argv.optional().describe('A program and its arguments, which must pass before a bead closes'),
  ...workspaceFields.shape,
  ...landingFields.shape,
  ...forgeFields.shape,
  ...sandboxFields.shape,
  ...retryFields.shape,
  budget: z
    .strictObject({
      perRun: allowance.omit({ runs: true }).default({}),
      perDay: allowance.default({}),
      perBead: allowance.default({}),
    })
    .prefault({})
    .describe('Limits in runs, tokens and dollars'),
});

/** An entry whose fields also fit together. */
export const entrySchema = entryFields.check(({ value, issues }) => {
  const check: Check = (holds, field, message) => {
    if (!holds)
      issues.push({ code: 'custom', input: value, path: [field], message, params: { misfit: true } });
  };
  const { runner } = value;
  checkRunnerFields(value, check);
  checkWorkspaceFields(value, check);
  checkLandingFields(value, check);
  check(value.deliver === 'pr' || !value.forge, 'forge', 'it needs "deliver": "pr"');
  check(startsProcess(value) || !value.repo, 'repo', `the ${runner} runner has no checkout`);
  check(startsProcess(value) || !value.verify, 'verify', `the ${runner} runner runs no check`);
});
export type Entry = z.infer<typeof entrySchema>;

/** An entry with its key and role filled in, and its paths as they were written. It means the same on every host. */
export const policySchema = entryFields.extend({
  label: z.string(),
  role: z.string(),
  /** The label of the entry whose repository it has been given. */
  repoFrom: z.string().optional(),
});
export type Policy = z.infer<typeof policySchema>;

/** A policy on one host, with its paths made absolute. */
export interface Agent extends Policy {
  soul: string;
  /** The folder of this host's map. */
  mapDir: string;
  /** The paths before they were made absolute. */
  written: Pick<Policy, 'soul' | 'repo' | 'command'>;
}
