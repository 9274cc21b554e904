// The `$notify` key of the agent map. docs/unattended.md explains it.
import { z } from 'zod';
import { resolveArgs } from './policy.ts';
import { argv, secretVariable, type Check } from './runner-fields.ts';
import { isGivenTo, type ProgramFields } from './variables.ts';

const NOTIFIED_TYPES = ['question', 'review', 'parked', 'paused', 'landed', 'idle'] as const;
export type NotifiedType = (typeof NOTIFIED_TYPES)[number];

const MAX_RECEIVERS = 20;
const SECRET_FIELDS = ['urlEnv', 'secretEnv', 'tokenEnv'] as const;

const receiverFields = z.strictObject({
  name: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('What waits for a receiver is kept under its name; its command, url or urlEnv unless given'),
  command: argv.optional().describe('A program and its arguments. It gets one JSON event on stdin'),
  url: z
    .url({ protocol: /^https?$/, error: 'expected an http or https address' })
    .refine((url) => !/^[^?]*\/\/[^/]*@/.test(url), 'it holds a login, so give it through urlEnv')
    .optional()
    .describe('An address to post to, if it is no secret'),
  urlEnv: secretVariable.optional().describe('The variable that holds the address to post to'),
  format: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['webhook', 'slack', 'ntfy']))
    .optional()
    .describe('What the address expects; webhook unless given'),
  secretEnv: secretVariable.optional().describe('The variable that holds the secret that signs a webhook'),
  tokenEnv: secretVariable.optional().describe('The variable that holds a bearer token for the address'),
  events: z
    .array(z.string().toLowerCase().pipe(z.enum(NOTIFIED_TYPES)))
    .min(1, 'expected at least one type of event')
    .default(NOTIFIED_TYPES.filter((type) => type !== 'landed'))
    .describe('The types of event to send'),
  timeoutSeconds: z.number().positive().max(60).default(10).describe('For one try at one message'),
});

export const notifyField = z
  .array(
    receiverFields.check(({ value, issues }) => {
      const check: Check = (holds, field, message) => {
        if (!holds) issues.push({ code: 'custom', input: value, path: field ? [field] : [], message });
      };
      const { command, url, urlEnv, format = 'webhook', secretEnv } = value;
      const destinations = [command, url, urlEnv].filter((given) => given !== undefined);
      check(destinations.length === 1, '', 'expected exactly one of command, url and urlEnv');
      for (const field of ['format', 'secretEnv', 'tokenEnv'] as const)
        check(!command || !value[field], field, 'it needs url or urlEnv');
      check(!secretEnv || format === 'webhook', 'secretEnv', 'only a webhook is signed');
      check(!url || format !== 'slack', 'url', "Slack's address is a secret, so give it through urlEnv");
    }),
    { error: 'expected an array of receivers, such as [{ "command": ["./push.sh"] }]' },
  )
  .max(MAX_RECEIVERS, `expected at most ${MAX_RECEIVERS} receivers`)
  .describe('Who is told when Rouse needs a person');

type ReceiverFields = z.infer<typeof receiverFields>;

/** An entry of `$notify`, with its name filled in and its paths made absolute. */
export interface Receiver extends ReceiverFields {
  name: string;
  /** The folder of the map, in which a command runs. */
  mapDir: string;
}

export function receiverOf(fields: ReceiverFields, mapDir: string): Receiver {
  const { name, command, urlEnv, url = '' } = fields;
  return {
    ...fields,
    name: name ?? command?.join(' ') ?? urlEnv ?? url.replace(/[?#].*/, ''),
    command: command && resolveArgs(mapDir, command),
    mapDir,
  };
}

/** The names of the variables that hold a receiver's secrets. */
export function secretVariables(receiver: Receiver): string[] {
  return SECRET_FIELDS.flatMap((field) => receiver[field] ?? []);
}

export function receiverFaults(
  receivers: readonly Receiver[],
  entries: readonly (ProgramFields & { label: string; env: string[] })[],
): string[] {
  return receivers.flatMap((receiver, index) => {
    const faults = secretVariables(receiver).flatMap((name) => {
      const entry = entries.find((each) => isGivenTo(each, name));
      return entry ? `$notify.${index}: no agent may see ${name}, but '${entry.label}' is given it` : [];
    });
    if (receivers.findIndex(({ name }) => name === receiver.name) < index)
      faults.push(`$notify.${index}: another receiver is also called '${receiver.name}'. Give one a "name"`);
    return faults;
  });
}
