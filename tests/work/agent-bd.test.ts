import { describe, expect, test } from 'vitest';
import { wrapBd } from '../support/bd-wrapper.ts';
import { hasBd } from '../support/bd.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';
import { sized } from '../support/size.ts';
import { until } from '../support/wait.ts';

const agent = (text: string, more = {}) =>
  script(`set -eu; id=$ROUSE_BEAD_ID\n${text}`, { maxAttempts: 1, ...more });

onBothLedgers("an agent's bd", (kind) => {
  test('does the everyday commands, with stdin and files', async () => {
    const work = `
      bd update "$id" --claim
      bd --json show "$id" | grep -q '"assignee": "dev-agent"'
      printf -- '- from "stdin"' | bd create "First" -l later,ui -p P1 --body-file - --design 'A design' --silent > first
      printf 'From a file' > note.txt
      second=$(bd add --title Second --labels later --deps "discovered-from:$id" -d '-dashed' --silent)
      bd dep add "$second" "$(cat first)"
      bd dep list "$second" | grep -q First
      bd label add "$second" extra; bd label remove "$(cat first)" ui
      bd update "$second" --priority 0 --append-notes 'A note'
      bd comments add "$id" -f note.txt; bd comments add "$id" 'Said it'
      bd comments "$id" | grep -q 'From a file'
      bd list --label extra | grep -q Second
      bd ready --json | grep -q First
      bd remember 'Ports start at 8000'; bd memories | grep -q 8000; bd prime | grep -q 8000
      bd status --json | grep -q '"total_issues": 3'
      rouse remember 'Kept it small'
      bd update "$id" --status closed
      bd done "$id" --reason 'All there'
      bd show "$id" --json | grep -q in_progress`;
    const project = createProject(kind, { dev: agent(work) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const drain = await project.run(['drain']);
    const output = await project.ok(['logs', id!]);
    expect(drain.status, output).toBe(0);
    expect(output).toContain(`Comment added to ${id}`);

    const beads = [...(await project.beads()).values()];
    const [own, first, second] = [id, 'First', 'Second'].map((title) =>
      beads.find((bead) => bead.title === title),
    );
    expect(own).toMatchObject({
      status: 'closed',
      close_reason: 'All there',
      comments: ['From a file', 'Said it', 'NOTE: Kept it small'].map((text) => ({
        text,
        author: 'dev-agent',
      })),
    });
    expect(first).toMatchObject({
      description: '- from "stdin"',
      design: 'A design',
      labels: ['later'],
      priority: 1,
      created_by: 'dev-agent',
    });
    expect(second).toMatchObject({ description: '-dashed', priority: 0, notes: 'A note' });
    expect(second.labels.sort()).toEqual(['extra', 'later']);
    expect(second.dependencies.map(({ type }: { type: string }) => type).sort()).toEqual([
      'blocks',
      'discovered-from',
    ]);
  });

  test('refuses, with a reason, to take other beads or to destroy or reconfigure the ledger', async () => {
    const refused = [
      'bd close beads-other',
      'bd close "$id" beads-other',
      'bd update beads-other --claim',
      'bd update beads-other -s closed',
      'bd update beads-other -a me',
      'rouse done beads-other',
      'bd update --claim',
      'bd update beads-oth --title x',
      'bd update "$id" --set-metadata rouse_claim=x',
      'bd create x --id beads-other',
      'bd delete beads-other --force',
      'bd init',
      'bd config set a b',
      'bd sql "select 1"',
      'bd dolt stop',
      'bd list --db other.db',
      'rouse resume',
      'rouse bd delete beads-other',
    ];
    const attempts = refused.map(
      (command) => `if ${command} 2>why; then echo 'ALLOWED: ${command}'; else head -n 1 why; fi`,
    );
    const project = createProject(kind, { dev: agent(attempts.join('\n')) });
    const [id] = await project.seed([{ labels: ['dev'] }, { id: 'beads-other', labels: ['design'] }]);
    const before = (await project.beads()).get('beads-other');
    await project.run(['drain']);
    const lines = (await project.ok(['logs', id!])).split('\n');
    expect(lines).toEqual(refused.map(() => expect.stringMatching(/^(Error|rouse): .{15}/)));
    const beads = await project.beads();
    expect([beads.size, beads.get('beads-other'), beads.get(id!).status]).toEqual([2, before, 'blocked']);
  });

  test('gets a bead of a megabyte, with quotes, shell syntax and a leading dash, intact', async () => {
    const description = `-rf "a" 'b' $(touch ran) \`c\`; 🚀 ${'x'.repeat(kind === 'bd' ? 60_000 : 2 ** 20)} end`;
    const project = createProject(kind, { dev: agent('cat > got; bd close "$id"') });
    const [id] = await project.seed([{ labels: ['dev'], title: '--help; $(touch ran)', description }]);
    await project.ok(['drain']);
    const [{ artifacts }] = await project.json(['evidence', id!]);
    const digests = Object.fromEntries(
      artifacts.map(({ name, sha256 }: Record<string, string>) => [name, sha256]),
    );
    expect(Object.keys(digests).sort()).toEqual(['files/got', 'output.log', 'prompt.md']);
    expect(digests['files/got']).toBe(digests['prompt.md']);
    expect(await project.evidence(id!, 'files/got')).toContain(description);
  });
});

describe.skipIf(!hasBd)('on a real bd', () => {
  test(
    'ten agents read and write with no overlap, on workers that have no ledger',
    { timeout: 300_000 },
    async () => {
      const rounds = sized(1, 5);
      const calls = `for n in $(seq ${rounds}); do bd show "$id"; bd comments add "$id" "Note $n"; bd label add "$id" "seen-$n"; bd list --limit 1; done; bd close "$id"`;
      const project = createProject('bd', { dev: agent(calls, { concurrency: 5 }) });
      const ids = await project.seed(Array.from({ length: 10 }, () => ({ labels: ['dev'] })));
      const wrapper = wrapBd(project.ledger!);
      Object.assign(project.env, wrapper.env);
      const env = {
        PATH: process.env.PATH,
        BEADS_DIR: undefined,
        ROUSE_AGENT_MAP: `${project.dir}/agents/agent-map.json`,
      };
      const workers = await Promise.all(
        [1, 2].map(() => project.serve(['worker', '--role', 'dev'], { env, cwd: project.base })),
      );
      await Promise.all([project.serve(['ledger']), project.serve(['watcher'])]);
      await until(
        () => workers.flatMap(({ stderr }) => stderr.match(/ended \S+ as/g) ?? []).length === 10,
        'ten runs',
        240_000,
      );

      const beads = await project.beads();
      for (const id of ids)
        expect([beads.get(id).status, beads.get(id).comments.length, beads.get(id).labels.length]).toEqual([
          'closed',
          rounds,
          rounds + 1,
        ]);
      expect(wrapper.calls().length).toBeGreaterThan(40 * rounds);
      expect(wrapper.overlaps()).toEqual([]);
    },
  );

  test("`rouse bd` runs any of bd's commands, with bd's own flags and exit status", async () => {
    const project = createProject('bd');
    const id = await project.ok(['bd', 'create', '--silent', '--', 'A title']);
    expect(await project.ok(['bd', '--version'])).toContain('bd version');
    await project.ok(['bd', 'delete', id, '--force']);
    expect((await project.run(['bd', 'show', id])).status).toBe(1);
  });
});
