import { z } from 'zod';

const paths = z
  .array(
    z
      .string()
      .min(1)
      .refine((path) => !path.includes('\0'), 'a path cannot hold a NUL character')
      .refine((path) => !/^~[^/]/.test(path), "only your own home folder can be written as '~'"),
    { error: 'expected an array of paths' },
  )
  .default([]);

const host = z
  .string()
  .toLowerCase()
  .regex(
    /^(?:(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::[1-9]\d{0,4})?$/,
    'expected a host, such as registry.example.com, *.example.com or localhost:5432',
  )
  .refine((name) => !/^(?:localhost|127\.0\.0\.1|\[::1\])$/.test(name), 'this host needs a port');

const grants = z.strictObject({
  read: paths.describe("More paths to read: absolute, from '~', or from the map's folder"),
  write: paths.describe('More paths to read and write'),
  hosts: z.array(host).optional().describe('The only hosts to reach. Without it, the network is open'),
});
export type Grants = z.infer<typeof grants>;

export const sandboxFields = z.object({
  sandbox: z
    .union([z.boolean(), grants], { error: 'expected true, false, or an object with read, write or hosts' })
    .optional()
    .describe("Confines the agent, setup, hooks and checks. On for a model's runner unless false"),
});
export type SandboxFields = z.infer<typeof sandboxFields>;
