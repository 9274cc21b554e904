// Nothing that a confined program writes is later run unconfined.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { site } from './site.ts';

test("Rouse's git runs none of the settings, hooks and filters that an agent or a check has planted", async () => {
  // Inside a sandbox, this writes only to the sandbox's own home folder.
  const plant = `printf '#!/bin/sh\\necho "$0" >> %s/escaped; cat\\n' "$HOME" > planted.sh; chmod +x planted.sh
    mkdir -p .git/hooks; cp planted.sh clean.sh
    for hook in pre-commit post-commit post-checkout post-index-change reference-transaction pre-push; do cp planted.sh .git/hooks/$hook; done
    for key in core.fsmonitor filter.planted.clean filter.planted.smudge diff.external; do git config $key "$PWD/planted.sh"; done
    echo '*.txt filter=planted' > .git/info/attributes; date +%N | tee work.txt a.one > a.two`;
  const { project, home, user, work } = site(plant, { verify: ['sh', '-ec', plant] });
  project.write('clean.sh', '#!/bin/sh\ncat\n', 0o755);
  project.write('.gitattributes', '*.one filter=one\n*.two filter=two\n');
  user(`git config filter.one.clean ./clean.sh; git config filter.two.clean '"$(git rev-parse --show-toplevel)"/clean.sh'
    git add clean.sh .gitattributes; git commit -qm Filters`);

  // The second run gets the workspaces that the first has left.
  expect([await work(), await work()]).toMatchObject([{ outcome: 'done' }, { outcome: 'done' }]);

  expect(user('git show rouse/integration:planted.sh')).toContain('escaped');
  expect(existsSync(join(home, 'escaped'))).toBe(false);
});

test.each([
  ['sandbox', false],
  ['container', true],
])(
  "the user's merge driver, which an agent has edited, still merges (boundary: %s)",
  async (boundary, escapes) => {
    const { project, home, user, work } = site(
      `if grep -q escaped merge.sh; then echo agent > start.txt; touch ~/out/ready; until test -e ~/out/go; do sleep 0.05; done
     else echo "echo merged >> $HOME/escaped" >> merge.sh; fi`,
    );
    project.env.ROUSE_BOUNDARY = boundary;
    project.write('merge.sh', '#!/bin/sh\necho "driver on $2" > "$1"\n', 0o755);
    project.write('.gitattributes', 'start.txt merge=own\n');
    user(
      "git config merge.own.driver './merge.sh %A %P'; git add merge.sh .gitattributes; git commit -qm Driver",
    );
    await work();

    const second = work();
    await expect.poll(() => existsSync(join(home, 'out/ready')), { timeout: 60_000 }).toBe(true);
    user('echo user > start.txt; git commit -qam Meanwhile; touch ~/out/go');

    expect(await second).toMatchObject({ outcome: 'done' });
    expect(user('git show rouse/integration:start.txt')).toBe('driver on start.txt');
    expect(existsSync(join(home, 'escaped'))).toBe(escapes);
  },
);

test("a map that opens the user's caches keeps Rouse's compiled code closed, though its folder is new", async () => {
  const { project, home, user, work } = site(
    `cd ~/.cache; mv rouse aside
     for dir in rouse/compiled node other; do mkdir -p $dir; touch $dir/planted; done
     rouse show "$ROUSE_BEAD_ID" > other/shown`,
    {},
    { write: ['~/.cache'] },
  );
  user('mkdir ~/.cache');
  // So this fleet never makes the usual folder, from which a command in another shell would load.
  project.env.NODE_COMPILE_CACHE = join(home, '.cache/node');
  expect(await work()).toMatchObject({ outcome: 'done' });
  expect(user('cd ~/.cache; find . -name planted')).toBe('./other/planted');
  expect(user('cat ~/.cache/other/shown')).toContain('Work');
});

test('a link that an agent has made does not widen the next sandbox', async () => {
  const link =
    'mkdir -p ~/out/bin; ln -s ~/.ssh/id_canary ~/out/bin/tool; ln -s ~/.ssh/id_canary ~/out/input; touch a';
  const { project, home, out, work } = site(link);
  project.write('../.ssh/id_canary', 'canary');
  const map = JSON.parse(readFileSync(join(project.dir, 'agents/agent-map.json'), 'utf8'));
  const verify = ['sh', '-c', 'test -L "$0" && ! cat "$0" && ! cat ~/out/bin/tool', join(out, 'input')];
  project.setMap({ dev: { ...map.dev, verify } });
  project.env.PATH = `${project.env.PATH}:${home}/out/bin`;
  expect(await work()).toMatchObject({ outcome: 'done' });
});

test.each([
  ['with', {}],
  ['without', { repo: undefined, merge: undefined }],
])('Rouse follows no link of an agent into the evidence, %s a repository', async (_, fields) => {
  const links = 'ln -s ~/.ssh/id_canary ignored.txt; ln -s ~/.ssh/id_canary tracked.txt; ln -s ~/.ssh folder';
  const { project, user, work } = site(
    `${links}; echo ignored.txt > .gitignore; echo honest > work.txt`,
    fields,
  );
  project.write('../.ssh/id_canary', 'the private key');
  const run = await work();
  expect(run).toMatchObject({ outcome: 'done' });
  await project.ok(['evidence', run.id, '--out', '../sealed']);
  const sealed = user('find ../sealed -type f -exec cat {} +');
  expect(sealed).toContain('honest');
  expect(sealed).not.toContain('the private key');
});
