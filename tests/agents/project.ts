import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AgentProgram } from '../../shared/domain/runner-kinds.ts';
import { startDaemon } from '../support/daemon.ts';
import { openFolder } from '../support/folder.ts';
import { HOMES } from './homes.ts';
import { startModel, type Script } from './model.ts';

export interface Program {
  runner: AgentProgram;
  gateway?: boolean;
}

/** As for most users, the shell's own start-up files put another bd first on PATH. */
function installOtherBd(home: string) {
  mkdirSync(join(home, 'bin'));
  writeFileSync(join(home, 'bin/bd'), '#!/bin/sh\necho "This is the wrong bd"; exit 1\n', { mode: 0o755 });
  for (const file of ['.profile', '.bashrc'])
    writeFileSync(join(home, file), 'export PATH="$HOME/bin:$PATH"\n');
}

async function startGateway(env: object) {
  const settings = Object.entries({ ...env, OPENCLAW_NO_RESPAWN: '1' }).map((pair) => pair.join('='));
  const gateway = await startDaemon(
    'env',
    ['-i', ...settings, 'openclaw', 'gateway', 'run'],
    /\[gateway\] ready/,
  );
  onTestFinished(() => gateway.stop());
}

/** A shell command for the model to give. Behind a gateway, the prompt says how each must begin. */
export function shell(body: string, command: string) {
  const opening = [...body.matchAll(/cd \S+ && export PATH=\S+ &&/g)].at(-1)?.[0] ?? '';
  return { shell: `${JSON.parse(`"${opening}"`)} ${command}`.trim() };
}

/** A git repository in which a user of the program has run `rouse init`, with a model that follows `script`. */
export async function startProject({ runner, gateway = false }: Program, script: Script, entry: object = {}) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  // Codex wants its home outside /tmp.
  const home = mkdtempSync('/var/tmp/rouse-home-');
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  installOtherBd(home);
  const project = openFolder({ redisUrl: '' });
  onTestFinished(project.dispose);
  const settings = HOMES[runner](home, model.url, gateway ? { entries: { 'b4-dev': {} } } : {});
  const env = Object.assign(project.env, { HOME: home, SHELL: '/bin/bash' }, settings);

  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=user', '-c', 'user.email=user@example.invalid', ...args], {
      cwd: project.dir,
      env,
      encoding: 'utf8',
    }).trim();
  git('init', '-q', '-b', 'main');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  await project.ok(['init', '--runner', runner]);
  const mapFile = join(project.dir, 'agents/agent-map.json');
  const { $defaults, dev } = JSON.parse(readFileSync(mapFile, 'utf8'));
  const fields = { gateway, maxAttempts: 1, timeoutSeconds: 270, ...entry };
  writeFileSync(mapFile, JSON.stringify({ $defaults, dev: { ...dev, ...fields } }));
  if (gateway) await startGateway(env);

  return {
    ...project,
    model,
    home,
    git,
    add: (title: string) => project.ok(['add', title, '-l', 'dev']),
    drain: () => project.run(['drain', '--yes']),
    /** The oldest first. */
    runs: async () => (await project.json(['runs'])).reverse(),
  };
}
