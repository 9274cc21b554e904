import { describe, expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { TURN } from './dialects.ts';
import { startProject } from './project.ts';

const TITLES = ['Write aardvark', 'Write basilisk'];

describe.each([
  { name: 'OpenClaw, local', runner: 'openclaw', priced: true },
  { name: 'OpenClaw, gateway', runner: 'openclaw', gateway: true, priced: true },
  { name: 'Claude Code', runner: 'claude', priced: true },
  { name: 'Codex', runner: 'codex', priced: false },
] as const)('$name', (program) => {
  test('takes two beads at once from WAKE to closed and merged', async () => {
    const ids = new Map<string, string>();
    const prompts = new Map<string, string>();
    const lastRequests = new Map<string, string>();
    const project = await startProject(program, async ({ body, step }) => {
      const title = TITLES.find((title) => body.includes(title));
      if (!title) return { say: 'There is no bead in this conversation' };
      if (step > 0) {
        lastRequests.set(title, body);
        return { say: 'Finished' };
      }
      prompts.set(title, body);
      // Neither gets an answer until both have asked, so runs that take turns never finish.
      await until(() => prompts.size === TITLES.length, 'the other run', 90_000);
      const [id, word] = [ids.get(title), title.split(' ')[1]];
      // Behind a gateway, the prompt says how each command must begin.
      const opening = JSON.parse(`"${/cd \S+ && export PATH=\S+ &&/.exec(body)?.[0] ?? ''}"`);
      const work = `echo ${word} > ${word}.txt && git add . && git commit -m 'Add ${word}'`;
      return {
        shell: `${opening} bd update ${id} --claim && ${work} && rouse remember 'Kept it short' && bd close ${id} --reason 'Wrote ${word}'`,
      };
    });
    for (const title of TITLES) ids.set(title, await project.output('add', title, '-l', 'dev'));

    await project.output('drain', '--yes');

    const runs = await project.json('runs');
    expect(runs).toHaveLength(2);
    for (const run of runs) {
      expect(run).toMatchObject({
        outcome: 'done',
        usage: { inputTokens: 2 * TURN.fresh, outputTokens: 2 * TURN.output, tokens: 2 * TURN.total },
      });
      expect(run.usage.dollars > 0).toBe(program.priced);
    }
    for (const [title, id] of ids) {
      const word = title.split(' ')[1];
      expect((await project.json('show', id))[0]).toMatchObject({
        status: 'closed',
        close_reason: `Wrote ${word}`,
      });
      expect(project.git('log', '--format=%an: %s', 'rouse/integration')).toContain(`dev-agent: Add ${word}`);
      expect(prompts.get(title)?.match(/You are the team's developer/g)).toHaveLength(1);
      expect(TITLES.filter((title) => lastRequests.get(`Write ${word}`)?.includes(title))).toEqual([title]);
    }
    expect(project.git('ls-tree', '-r', '--name-only', 'rouse/integration')).toBe(
      'aardvark.txt\nbasilisk.txt',
    );
    expect(project.git('status', '--porcelain')).toBe('?? agents/');
  });

  test('pauses the role when its login is refused', async () => {
    const error = { type: 'authentication_error', code: 'invalid_api_key', message: 'No such key' };
    const project = await startProject(program, () => ({ status: 401, error }));
    const id = await project.output('add', 'Write nothing', '-l', 'dev');

    const { status, stdout, stderr } = await project.rouse('drain', '--yes');

    expect(stdout + stderr).toMatch(/401|Invalid API key/);
    expect(status).toBe(1);
    expect(await project.json('runs')).toMatchObject([{ outcome: 'paused' }]);
    expect(await project.json('show', id)).toMatchObject([{ status: 'open' }]);
  });
});
