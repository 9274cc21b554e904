// The real Claude Code as a person's assistant, and as an agent, with `rouse mcp` among its servers.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startUp } from '../api/client.ts';
import { ROOT, script } from '../support/folder.ts';
import type { Answer } from './model.ts';
import { startProject } from './project.ts';

const call = (name: string, input: object) => ({ tool: `mcp__rouse__${name}`, input });

/** What the last tool call gave the model. */
function lastResult(body: string): string {
  const blocks = JSON.parse(body).messages.flatMap(({ content }: { content: unknown }) => content);
  const { content } = blocks.findLast(({ type }: { type?: string }) => type === 'tool_result') ?? {
    content: '',
  };
  return typeof content === 'string' ? content : content[0].text;
}

test('Claude Code files a bead through rouse mcp and reads its result, but cannot approve unasked', async () => {
  const results: string[] = [];
  const idOf = () => JSON.parse(results[1] ?? '').id;
  const project = await startProject({ runner: 'claude' }, async ({ body, step }): Promise<Answer> => {
    results[step] = lastResult(body);
    if (step === 0) return call('add', { title: 'Count the sheep', labels: ['dev'] });
    if (step === 1) {
      await fleet.untilWhy(idOf(), 'closed');
      return call('show', { ids: [idOf()] });
    }
    if (step === 2) return call('transcript', { id: idOf() });
    if (step === 3) return call('approve', { id: idOf() });
    return { say: JSON.parse(results[2] ?? '')[0].bead.close_reason };
  });
  project.setMap({ dev: script('echo Counting; bd close "$ROUSE_BEAD_ID" --reason "There are $((6 * 7))"') });
  const fleet = await startUp(project);
  const claude = async (...args: string[]) => {
    const running = promisify(execFile)('claude', args, { cwd: project.dir, env: project.env });
    running.child.stdin?.end();
    return (await running).stdout.trim();
  };

  await claude('mcp', 'add', 'rouse', '--', process.execPath, join(ROOT, 'dist/rouse.cjs'), 'mcp');
  expect(await claude('--allowedTools=mcp__rouse', '-p', 'Have the sheep counted')).toBe('There are 42');
  expect(results[3]).toContain('Counting');
  expect(results[4]).toMatch(/permission|approval/i);
});

test("as an agent in its sandbox, Claude Code gets only an agent's tools", async () => {
  const servers = JSON.stringify({ mcpServers: { rouse: { command: 'rouse', args: ['mcp'] } } });
  const project = await startProject(
    { runner: 'claude' },
    ({ step }) =>
      [call('add', { title: 'Follow up' }), call('close', { id, reason: 'Filed' })][step] ?? { say: 'Done' },
    { args: [`--mcp-config=${servers}`, '--allowedTools=mcp__rouse'] },
  );
  const id: string = await project.add('File a follow-up');
  await project.drain();

  expect(project.model.log[0]?.body).toContain('mcp__rouse__add');
  expect(project.model.log[0]?.body).not.toContain('mcp__rouse__approve');
  const beads = [...(await project.beads()).values()];
  expect(beads.find((bead) => bead.id === id)).toMatchObject({ status: 'closed', close_reason: 'Filed' });
  expect(beads.find(({ title }) => title === 'Follow up').created_by).not.toBe('person');
});
