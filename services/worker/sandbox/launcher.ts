import type { Layout } from './layout.ts';

/** A program to confine, with all that it may reach worked out. */
export interface Job {
  command: readonly string[];
  cwd: string;
  env: Record<string, string>;
  layout: Layout;
  /** The program's own folder, which mirrors the host's paths. */
  root: string;
  home: string;
  hosts?: string[];
}

export interface Wrapped {
  command: string[];
  env: Record<string, string>;
  /** Called once the program has ended. */
  close?(): void;
}

/** One system's sandbox. */
export interface Launcher {
  /** Throws a `SandboxError` if a program that it needs is missing. */
  wrap(job: Job): Promise<Wrapped>;
  /** Matches what the sandbox itself prints when it cannot start a program. */
  complaint: RegExp;
  /** What a user can do about such a complaint. */
  fixFor(complaint: string): string;
}

/** Made in the program's own folder, once the sandbox stands. */
export const STARTED_FILE = '.rouse-started';
