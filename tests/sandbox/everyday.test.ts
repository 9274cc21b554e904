// What must go on working inside the sandbox.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { site } from './site.ts';

const sh = (script: string) => ['sh', '-ec', script];
const NOBODY = 65_534;

/** A server on loopback that answers every request alike. */
async function serve(answer: () => string | Buffer) {
  const server = createServer((_, response) => response.end(answer())).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('with no settings an agent is confined, and its bd, git and the toolchains in the home folder work', async () => {
  const { project, home, user, work } = site(
    `{ shimmed; linked; packaged; git log --format=%s; bd show "$ROUSE_BEAD_ID" | grep -o Work; ls -A ~; } > seen.txt
     git add . && git commit -qm 'My own commit'`,
    { sandbox: undefined },
  );
  const program = (path: string, text: string) => project.write(`../${path}`, `#!/bin/sh\n${text}\n`, 0o755);
  program('.pyenv/shims/shimmed', 'exec ~/.pyenv/versions/3/bin/real');
  program('.pyenv/versions/3/bin/real', 'echo shimmed');
  program('apps/linked/2.0/bin/linked', 'cat ~/apps/linked/2.0/lib/name');
  project.write('../apps/linked/2.0/lib/name', 'linked\n');
  program('global/lib/node_modules/packaged/cli.sh', 'cat ~/global/lib/node_modules/dependency/name');
  project.write('../global/lib/node_modules/dependency/name', 'packaged\n');
  mkdirSync(join(home, '.local/bin'), { recursive: true });
  symlinkSync('../../apps/linked/2.0/bin/linked', join(home, '.local/bin/linked'));
  symlinkSync(join(home, 'global/lib/node_modules/packaged/cli.sh'), join(home, '.local/bin/packaged'));
  project.write('../diary.txt', 'Private');
  project.env.PATH = `${home}/.pyenv/shims:${home}/.local/bin:${project.env.PATH}`;

  expect(await work()).toMatchObject({ outcome: 'done' });

  const seen = user('git show rouse/integration:seen.txt');
  expect(seen).toMatch(/^shimmed\nlinked\npackaged\nStart\nWork\n/);
  expect(seen).not.toContain('diary');
  expect(user('git log --all --format=%s')).toContain('My own commit');
  expect(await project.ok(['status'])).toMatch(/dev\t.*\tconfined/);
});

test('git finds what a workspace borrows: submodules, LFS content, ignore rules and a staged change', async () => {
  const look = (name: string) =>
    `{ git -C library log --format=%s; rm big.bin; git checkout -q big.bin; cat big.bin; git check-ignore a.log; } > ~/out/${name}`;
  const { project, said, user, work } = site(`${look('agent')}; echo new > new.txt`, {
    verify: sh(look('check')),
    hooks: true,
  });
  project.write('.husky/_/pre-commit', '#!/bin/sh\nexec sh "${0%/*}/../pre-commit"\n', 0o755);
  project.write('.husky/pre-commit', 'git show :new.txt > ~/out/hook\n');
  user(`git init -q ~/library; git -C ~/library commit -q --allow-empty -m Library
    git -c protocol.file.allow=always submodule add -q ~/library library
    git lfs install; git lfs track '*.bin'; echo large > big.bin; git add .gitattributes big.bin; git commit -qm More
    echo '*.log' > ~/ignored; git config --global core.excludesFile '~/ignored'; git config core.hooksPath .husky/_`);
  expect(await work()).toMatchObject({ outcome: 'done' });
  const found = 'Library\nlarge\na.log';
  expect([said('agent'), said('check'), said('hook')]).toEqual([found, found, 'new']);
});

test('caches last from run to run, checks have their own, and the rest of what a program writes is removed', async () => {
  const mark = (name: string) =>
    `mkdir -p "$npm_config_cache"; ls "$npm_config_cache" > ~/out/${name}; touch "$npm_config_cache/${name}"
     ls /tmp/left ~/left >> ~/out/${name} 2>/dev/null || touch /tmp/left ~/left`;
  const { project, home, said, work } = site(`${mark('agent')}; date +%N > work.txt`, {
    verify: sh(mark('check')),
  });
  project.env.ROUSE_PROJECT = 'shop';
  await work();
  await work();
  expect([said('agent'), said('check')]).toEqual(['agent', 'check']);
  expect(existsSync(join(home, 'left'))).toBe(false);
  expect(readdirSync(join(home, 'work/shop/temp'))).toEqual([]);
});

test("the agent's program reads its settings and renews its login, and a check sees neither", async () => {
  const look = (name: string) =>
    `cat ~/.claude/settings.json ~/.claude/.credentials.json > ~/out/${name} || :`;
  const { project, home, said, work } = site(
    `${look('agent')}; echo renewed > ~/.claude/.credentials.json; touch a`,
    {
      verify: sh(look('check')),
    },
  );
  const login = project.write('../.claude/.credentials.json', 'login\n');
  // People keep such files in a repository of their own, and link to them.
  symlinkSync(project.write('../dotfiles/claude.json', 'settings\n'), join(home, '.claude/settings.json'));
  expect(await work()).toMatchObject({ outcome: 'done' });
  expect([said('agent'), said('check')]).toEqual(['settings\nlogin', '']);
  expect(readFileSync(login, 'utf8')).toBe('renewed\n');
});

test('a stopped agent gets its grace period, and nothing of it outlives a killed worker', async () => {
  const loop = 'while :; do sleep 0.05; done';
  // The lock is held for as long as any process of the agent's lives.
  const command = sh(`exec 9> ~/out/lock; flock 9; env -i setsid sh -c 'trap "" TERM; ${loop}' &
    trap 'sleep 0.3; echo tidied > ~/out/stopped; exit' TERM; touch ~/out/$ROUSE_BEAD_ID; while :; do sleep 0.05 || :; done`);
  const { project, out, said } = site('', { runner: 'command', command });
  const free = () => promisify(execFile)('flock', ['-w', '20', join(out, 'lock'), 'true']);
  const fleet = project.start(['up', '--yes']);
  const start = async () => {
    const id = await project.ok(['add', 'Loop', '-l', 'dev']);
    await until(() => said(id) !== undefined, 'the agent', 60_000);
    return id;
  };
  await project.ok(['cancel', await start()]);
  await free();
  expect(said('stopped')).toBe('tidied');

  await start();
  await fleet.stop('SIGKILL');
  await free();
});

test('with hosts, the listed servers are reached and no other', async () => {
  const [listed, other] = [await serve(() => 'listed'), await serve(() => 'other')];
  const get = 'curl -sS -m 10';
  const tries = (name: string) =>
    `{ ${get} http://${listed}; echo; ${get} --noproxy '' http://${listed}; echo
       ${get} http://${other} || echo refused; ${get} --noproxy '' -o /dev/null -w '%{http_code}' http://${other}; } > ~/out/${name}`;
  const { said, work } = site(
    `${tries('agent')}; touch a`,
    { verify: sh(tries('check')) },
    { hosts: [listed] },
  );
  expect(await work()).toMatchObject({ outcome: 'done' });
  for (const name of ['agent', 'check']) expect(said(name)).toBe('listed\nlisted\nrefused\n403');
});

test('a user other than root lands work that passes a real npm ci and npm test', async () => {
  const { project, home, user, said } = site(
    'npm ci && npm test && id -u > ~/out/agent; echo work > work.txt',
    {
      setup: ['npm', 'ci'],
      verify: sh('npm ci && npm test && id -u > ~/out/check'),
    },
  );
  const manifest = (path: string, fields: object) =>
    project.write(path, JSON.stringify({ version: '1.0.0', ...fields }));
  manifest('../package/package.json', {
    name: 'answer',
    scripts: { install: 'echo "module.exports = 42" > index.js' },
  });
  user('tar -C .. -czf ../answer.tgz package');
  const tarball = `http://${await serve(() => readFileSync(join(home, 'answer.tgz')))}/answer.tgz`;
  manifest('package.json', {
    name: 'shop',
    scripts: { test: 'node --test' },
    dependencies: { answer: tarball },
  });
  const packages = {
    '': { dependencies: { answer: tarball } },
    'node_modules/answer': { version: '1.0.0', resolved: tarball, hasInstallScript: true },
  };
  manifest('package-lock.json', { name: 'shop', lockfileVersion: 3, packages });
  project.write('.npmrc', 'audit=false\nfund=false\nupdate-notifier=false\n');
  project.write('answer.test.js', "require('node:assert').equal(require('answer'), 42);");
  user('echo node_modules > .gitignore; git add .gitignore .npmrc *.js *.json; git commit -qm Package');
  await project.ok(['add', 'Work', '-l', 'dev']);

  let drain = [process.execPath, join(ROOT, 'dist/rouse.cjs'), 'drain', '--yes'];
  const uid = process.getuid!() || NOBODY;
  if (uid === NOBODY) {
    // Rouse and Node may lie where only root can go, so they are mounted where this user finds them.
    user(`mkdir ~/rouse ~/node; chown -R ${NOBODY}:${NOBODY} ~`);
    chmodSync(home, 0o755);
    const asNobody = `mount --bind "$1" ~/rouse; mount --bind "$2" ~/node; PATH=~/node/bin:$PATH
      exec setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups node ~/rouse/dist/rouse.cjs drain --yes`;
    drain = ['unshare', '--mount', ...sh(asNobody), 'sh', ROOT, dirname(dirname(process.execPath))];
  }
  await promisify(execFile)(drain[0]!, drain.slice(1), { cwd: project.dir, env: project.env });

  expect([said('agent'), said('check')]).toEqual([`${uid}`, `${uid}`]);
  expect(user("git -c safe.directory='*' --git-dir=.git show rouse/integration:work.txt")).toBe('work');
  expect(existsSync(join(home, '.npm'))).toBe(false);
});
