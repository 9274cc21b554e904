// The field of an entry in the agent map that says where its pull requests go. docs/pull-requests.md explains it.
import { z } from 'zod';
import { FORGE_DEFAULTS } from './forge-settings.ts';
import { secretVariable } from './runner-fields.ts';

const forge = z.strictObject({
  kind: z.enum(['github', 'gitea', 'forgejo']).optional().describe(`Needed unless the remote's host tells`),
  url: z
    .url({ protocol: /^https?$/ })
    .refine((url) => !url.includes('@'), 'expected an address without a login')
    .optional()
    .describe(`The forge's address in a browser, if the remote's URL does not tell`),
  repo: z
    .string()
    .regex(/^[\w.-]+\/[\w.-]+$/, 'expected OWNER/NAME')
    .optional()
    .describe(`OWNER/NAME, if the remote's URL does not tell`),
  tokenEnv: secretVariable
    .optional()
    .describe(`The variable that holds the token; ${FORGE_DEFAULTS.tokenEnv} unless given`),
  pollSeconds: z
    .number()
    .min(0.1)
    .max(3600)
    .optional()
    .describe(
      `The shortest time between two reads of a pull request; ${FORGE_DEFAULTS.pollSeconds} unless given`,
    ),
});

export const forgeFields = z.object({
  forge: forge.optional().describe('Where pull requests go, with "deliver": "pr"'),
});
export type ForgeFields = z.infer<typeof forgeFields>;
