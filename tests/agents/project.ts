import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AgentProgram } from '../../shared/domain/runner-kinds.ts';
import { startDaemon } from '../support/daemon.ts';
import { HOMES } from './homes.ts';
import { startModel, type Script } from './model.ts';

const root = resolve(import.meta.dirname, '../..');

function scratchDir(prefix: string) {
  const dir = mkdtempSync(prefix);
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** As for most users, the shell's own start-up files put another bd first on PATH. */
function installOtherBd(home: string) {
  mkdirSync(join(home, 'bin'));
  writeFileSync(join(home, 'bin/bd'), '#!/bin/sh\necho "This is the wrong bd"; exit 1\n', { mode: 0o755 });
  for (const file of ['.profile', '.bashrc'])
    writeFileSync(join(home, file), 'export PATH="$HOME/bin:$PATH"\n');
}

async function startGateway(env: Record<string, string>) {
  const settings = Object.entries({ ...env, OPENCLAW_NO_RESPAWN: '1' }).map((pair) => pair.join('='));
  const gateway = await startDaemon(
    'env',
    ['-i', ...settings, 'openclaw', 'gateway', 'run'],
    /\[gateway\] ready/,
  );
  onTestFinished(() => gateway.stop());
}

/** A git repository in which a user of `runner` has run `rouse init`, with a model that follows `script`. */
export async function startProject(
  { runner, gateway = false }: { runner: AgentProgram; gateway?: boolean },
  script: Script,
) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const dir = scratchDir(join(tmpdir(), 'rouse-agents-'));
  // Codex wants its home outside the temporary folder.
  const home = scratchDir(join(root, '.cache/agents/home-'));
  installOtherBd(home);
  const settings = HOMES[runner](home, model.url, gateway ? { entries: { 'b4-dev': {} } } : {});
  const env = { PATH: process.env.PATH!, HOME: home, SHELL: '/bin/bash', ...settings };

  const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8' }).trim();
  const rouse = (...args: string[]) =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((done) => {
      const argv = [join(root, 'dist/rouse.cjs'), ...args];
      execFile(process.execPath, argv, { cwd: dir, env, timeout: 240_000 }, (error, stdout, stderr) =>
        done({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
    });
  const output = async (...args: string[]) => {
    const { status, stdout, stderr } = await rouse(...args);
    if (status !== 0) throw new Error(`rouse ${args.join(' ')} ended with ${status}:\n${stdout}${stderr}`);
    return stdout.trim();
  };

  git('init', '-q');
  git(
    '-c',
    'user.name=user',
    '-c',
    'user.email=user@example.invalid',
    'commit',
    '-q',
    '--allow-empty',
    '-m',
    'Start',
  );
  await output('init', '--runner', runner);
  const mapFile = join(dir, 'agents/agent-map.json');
  const map = JSON.parse(readFileSync(mapFile, 'utf8'));
  map.dev = { ...map.dev, gateway, maxAttempts: 1, timeoutSeconds: 180 };
  writeFileSync(mapFile, JSON.stringify(map));
  if (gateway) await startGateway(env);

  return {
    git,
    rouse,
    output,
    json: async (...args: string[]) => JSON.parse(await output(...args, '--json')),
  };
}
