/** What a service manager needs to know in order to keep a fleet running. */
export interface Unit {
  /** Safe in a file's name. */
  name: string;
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** For a manager that keeps no log of its own. */
  logFile: string;
  stopSeconds: number;
}

export interface ServiceManager {
  render(unit: Unit): string;
  /** Shell commands that install and start what `printing` prints. */
  installation(unit: Unit, printing: string): string[];
}

export const RESTART_SECONDS = 10;
