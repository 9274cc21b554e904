import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import getPort from 'get-port';
import { onTestFailed, onTestFinished } from 'vitest';
import { ROOT } from '../support/folder.ts';
import { until } from '../support/wait.ts';

export const run = promisify(execFile);

/** With a version, such as 0.1.0, the tests use that release's Compose files on an image of this checkout. */
const RELEASE = process.env.ROUSE_COMPOSE_RELEASE;

function fileFlags(files: string[]): string[] {
  const folder = RELEASE ? join(ROOT, 'tests/releases', RELEASE, 'compose') : ROOT;
  // The paths in the files count from where the first one stands in a clone.
  const directory = join(ROOT, dirname(files[0] ?? ''));
  return ['--project-directory', directory, ...files.flatMap((file) => ['-f', join(folder, file)])];
}

/** The address of this machine that containers can reach. */
export async function bridgeAddress() {
  const { stdout } = await run('docker', [
    'network',
    'inspect',
    'bridge',
    '--format',
    '{{(index .IPAM.Config 0).Subnet}}',
  ]);
  return stdout.trim().replace(/0\/\d+$/, '1');
}

/** A Compose project of its own, which is removed with its volumes after the test. */
export async function openStack(files: string[], settings: Record<string, string> = {}) {
  const [port, token] = [await getPort(), randomBytes(16).toString('hex')];
  const env = {
    ...process.env,
    COMPOSE_PROJECT_NAME: `rouse-test-${token.slice(0, 8)}`,
    ROUSE_PORT: String(port),
    ROUSE_TOKEN: token,
    ...settings,
  };
  const compose = async (...args: string[]) =>
    (
      await run('docker', ['compose', ...fileFlags(files), ...args], {
        cwd: ROOT,
        env,
        maxBuffer: Infinity,
      })
    ).stdout.trim();
  let logs = '';
  onTestFailed(() => console.error(logs));
  onTestFinished(async () => {
    logs = await compose('logs', '--tail', '15');
    await compose('down', '--volumes', '--timeout', '2');
  });

  async function api(path: string, body?: object) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  return {
    port,
    compose,
    api,
    rouse: (...args: string[]) => compose('exec', '-T', 'ledger', 'rouse', ...args),
    done: (count: number) =>
      until(
        async () => (await api('/api/status')).counts.done >= count,
        `${count} beads to be done`,
        240_000,
      ),
  };
}
