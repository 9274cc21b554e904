import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { RouseError } from '../support/errors.ts';
import { SECOND } from '../support/time.ts';
import { keptValue, makeHiddenDir, setting } from './paths.ts';

const seconds = (fallback: number): z.ZodType<number> =>
  z.coerce
    .number({ error: 'expected a number of seconds' })
    .min(0)
    .default(fallback)
    .transform((value) => value * SECOND);

const schema = z.object({
  REDIS_URL: z
    .string()
    .regex(/^(rediss?:\/\/|\/)/, 'expected redis://HOST:PORT, rediss://HOST:PORT or the path of a socket')
    .optional(),
  ROUSE_HOST: z.string().default('127.0.0.1'),
  ROUSE_PORT: z.coerce.number({ error: 'expected a port number' }).int().min(0).max(65_535).default(7420),
  ROUSE_PUBLIC_URL: z
    .string()
    .regex(
      /^https?:\/\/[\w.:[\]-]+\/?$/,
      'expected an address with no path, such as https://rouse.example.com',
    )
    .optional(),
  ROUSE_PROJECT: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'expected up to 64 letters, digits, dots and dashes')
    .optional(),
  ROUSE_TOKEN: z.string().optional(),
  ROUSE_WORK_DIR: z.string().optional(),
  ROUSE_BOUNDARY: z.enum(['sandbox', 'container']).default('sandbox'),
  ROUSE_SKILLS_DIR: z.string().optional(),
  ROUSE_HEALTH_FILE: z.string().optional(),
  ROUSE_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error', 'silent']))
    .default('info'),
  ROUSE_LEASE_SECONDS: seconds(20).refine((ms) => ms >= SECOND, 'expected at least 1'),
  ROUSE_GRACE_SECONDS: seconds(30),
  ROUSE_POLL_SECONDS: seconds(8),
});

/** What long-running services are told. docs/deploying.md explains each. */
export interface Settings {
  redisUrl?: string;
  host: string;
  port: number;
  /** Where people reach the dashboard, if not at the address on which it listens. */
  publicUrl?: string;
  project?: string;
  token?: string;
  workDir: string;
  /** What confines agents: a sandbox for each, or the container in which Rouse runs. */
  boundary: 'sandbox' | 'container';
  skillsDir?: string;
  healthFile?: string;
  logLevel: string;
  leaseMs: number;
  graceMs: number;
  pollMs: number;
}

export function loadSettings(flags: { host?: string; port?: string } = {}): Settings {
  const given = Object.fromEntries(Object.keys(schema.shape).map((name) => [name, setting(name)]));
  const parsed = schema.safeParse({
    ...given,
    ROUSE_HOST: flags.host ?? given.ROUSE_HOST,
    ROUSE_PORT: flags.port ?? given.ROUSE_PORT,
  });
  if (!parsed.success) {
    throw new RouseError(
      'invalid',
      parsed.error.issues.map(({ path, message }) => `${path.join('.')} is not valid: ${message}`).join('; '),
    );
  }
  const env = parsed.data;
  return {
    redisUrl: env.REDIS_URL,
    host: env.ROUSE_HOST,
    port: env.ROUSE_PORT,
    publicUrl: env.ROUSE_PUBLIC_URL?.replace(/\/$/, ''),
    project: env.ROUSE_PROJECT,
    token: env.ROUSE_TOKEN,
    // Outside the project, where an agent that looks upward finds neither its .git nor its .beads.
    workDir:
      env.ROUSE_WORK_DIR ?? join(setting('XDG_STATE_HOME') ?? join(homedir(), '.local/state'), 'rouse'),
    boundary: env.ROUSE_BOUNDARY,
    skillsDir: env.ROUSE_SKILLS_DIR,
    healthFile: env.ROUSE_HEALTH_FILE,
    logLevel: env.ROUSE_LOG_LEVEL,
    leaseMs: env.ROUSE_LEASE_SECONDS,
    graceMs: env.ROUSE_GRACE_SECONDS,
    pollMs: env.ROUSE_POLL_SECONDS,
  };
}

function keptSecret(stateDir: string, name: string, bytes: number): string {
  makeHiddenDir(stateDir);
  return keptValue(join(stateDir, name), () => randomBytes(bytes).toString('hex'));
}

export function projectName(settings: Settings, stateDir: string): string {
  if (settings.project) return settings.project;
  if (!existsSync(stateDir)) {
    throw new RouseError(
      'invalid',
      `There is no state directory at ${stateDir}. Set ROUSE_PROJECT to the name that the ledger service uses.`,
    );
  }
  return keptSecret(stateDir, 'project', 6);
}

export function apiToken(settings: Settings, stateDir: string): string {
  return settings.token ?? keptSecret(stateDir, 'token', 24);
}
