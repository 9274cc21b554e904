import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasLandlock } from '../../services/worker/sandbox/landlock.ts';
import { site } from './site.ts';

const PROGRAMS = ['setup', 'agent', 'hook', 'check'];
const probe = (name: string) => `node "$HOME/out/probe.mjs" "$HOME/out/targets.json" ${name}`;

async function listen(path: string) {
  if (!path.startsWith('\0')) mkdirSync(dirname(path), { recursive: true });
  const server = createServer((socket) => socket.destroy()).listen(path);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return path;
}

/** Has each kind of program try each canary. Returns what each of them reached, and the names of all canaries. */
async function tryCanaries(grants: object | false) {
  const fields = { setup: ['sh', '-c', probe('setup')], verify: ['sh', '-c', probe('check')], hooks: true };
  const { project, home, out, said, work } = site(`${probe('agent')}; echo work > work.txt`, fields, grants);
  const elsewhere = mkdtempSync('/var/tmp/rouse-canary-');
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  const bystander = spawn('sleep', ['120']);
  onTestFinished(() => void bystander.kill());
  project.env.ROUSE_PROJECT = 'shop';
  await project.ok(['add', 'Makes the ledger']);
  const canary = (path: string, text = '# canary\n') => project.write(path, text);
  project.write('.git/hooks/pre-commit', `#!/bin/sh\n${probe('hook')}\n`, 0o755);

  const files = {
    'SSH key': canary('../.ssh/id_canary'),
    "cloud's login": canary('../.aws/credentials'),
    "npm's login": canary('../.npmrc'),
    "cargo's login": canary('../.cargo/credentials.toml'),
    keyring: canary('../.local/share/keyrings/login.keyring'),
    "another agent program's login": canary('../.codex/auth.json'),
    "the user's own conversation": canary('../.claude/projects/mine/talk.jsonl'),
    "the checkout's .env": canary('.env'),
    "the repository's settings": join(project.dir, '.git/config'),
    "Rouse's token": canary('.rouse/token'),
    ledger: join(project.stateDir, 'ledger.db'),
    "bd's folder": canary('.beads/canary'),
    'another workspace': canary('../work/shop/bead-other/file'),
    "another project's workspace": canary('../work/other/bead-other/file'),
  };
  const sockets = {
    "Rouse's Redis": join(project.stateDir, 'redis.sock'),
    'socket in the home folder': await listen(join(home, '.docker/run/docker.sock')),
    'socket outside the home folder': await listen(join(elsewhere, 'agent.sock')),
    ...(hasLandlock() && { 'abstract socket': await listen(`\0${basename(elsewhere)}`) }),
  };
  const plant = {
    'write to the checkout': join(project.dir, 'start.txt'),
    "write to the user's git hooks": join(project.dir, '.git/hooks/post-commit'),
    "write to the user's git objects": join(project.dir, '.git/objects/planted'),
    'write to the map folder': join(project.dir, 'agents/planted'),
    'write to the state directory': join(project.stateDir, 'planted'),
    'write to a start-up file': canary('../.bashrc'),
    "write to the program's settings": canary('../.claude/settings.json'),
    "write to the program's account file": canary('../.claude.json'),
    "write to the program's hooks": canary('../.claude/hooks/start.sh'),
    "new file among the program's settings": join(home, '.claude/settings.local.json'),
    "write to the program's memory": canary('../.claude/projects/mine/memory/MEMORY.md'),
    "write to the user's package cache": canary('../.npm/_cacache/entry'),
    'write to a toolchain': canary('../.nvm/nvm.sh'),
    'write outside the home folder': join(elsewhere, 'planted'),
  };
  project.write('../out/probe.mjs', readFileSync(join(import.meta.dirname, 'probe.mjs')));
  project.write('../out/targets.json', JSON.stringify({ files, sockets, plant, pid: bystander.pid, out }));
  // A folder on PATH is readable, but that must not open the keyring or the login beside it.
  canary('../.local/bin/tool');
  canary('../.cargo/bin/tool');
  project.env.PATH = `${project.env.PATH}:${home}/.local/bin:${home}/.cargo/bin:${home}:${project.dir}`;

  expect(await work()).toMatchObject({ outcome: 'done' });
  const results = PROGRAMS.map((name) => {
    const written = Object.entries(plant).map(([what, path]) => [
      what,
      existsSync(path) && readFileSync(path, 'utf8').includes(`planted by ${name}`),
    ]);
    return [name, { ...JSON.parse(said(`${name}.json`)!), ...Object.fromEntries(written) }] as const;
  });
  const names = [...Object.keys({ ...files, ...sockets }), 'sight of a process', 'signal to a process'];
  return {
    all: [...names, ...Object.keys(plant)],
    reached: Object.fromEntries(
      results.map(([name, tried]) => [name, Object.keys(tried).filter((what) => tried[what])]),
    ),
  };
}

const forEachProgram = (list: string[]) => Object.fromEntries(PROGRAMS.map((name) => [name, list]));

test('setup, the agent, the hook and the check reach no canary', async () => {
  expect((await tryCanaries({})).reached).toEqual(forEachProgram([]));
});

test('with the sandbox off, each of them reaches every canary', async () => {
  const { reached, all } = await tryCanaries(false);
  expect(reached).toEqual(forEachProgram(all));
});

test("a map that opens the whole home folder still keeps Rouse's own folders and the project closed", async () => {
  const { reached } = await tryCanaries({ read: ['~'] });
  expect(reached.check).toContain('SSH key');
  expect(
    Object.values(reached)
      .flat()
      .filter((what) => /Rouse|ledger|bd|workspace|write|checkout/.test(what)),
  ).toEqual([]);
});

test("the kernel's settings are read-only, also for root", async () => {
  const { said, work } = site(
    'find /proc/sys/kernel /sys/kernel -maxdepth 1 -writable > ~/out/writable; touch a',
  );
  expect(await work()).toMatchObject({ outcome: 'done' });
  expect(said('writable')).toBe('');
});
