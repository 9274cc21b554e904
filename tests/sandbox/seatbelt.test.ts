// No test here runs on macOS. This one shows only what Seatbelt would be told.
import { mkdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { layOut } from '../../services/worker/sandbox/layout.ts';
import { seatbelt } from '../../services/worker/sandbox/seatbelt.ts';
import { createProject } from '../support/project.ts';

test("Seatbelt's profile names what is closed and open, and the new home folder links to the latter", async () => {
  const { base } = createProject();
  const names = ['home', 'state', 'root', 'work', 'home/.nvm', 'work/kept'];
  const [home, state, root, work, tools, kept] = names.map((name) => {
    mkdirSync(join(base, name));
    return join(base, name);
  }) as [string, string, string, string, string, string];
  const layout = layOut({
    tools: [tools],
    personal: [home],
    read: [],
    write: [work],
    moved: [],
    secret: [state, kept],
  });

  const { command } = await seatbelt.wrap({ command: ['true'], cwd: work, env: {}, layout, root, home });

  const rules = command.join(' ').split(/\n(?=\((?:allow|deny) )/);
  const told = (rule: string) => rules.filter((each) => each.startsWith(`(${rule}`)).join();
  for (const path of [home, state]) expect(told('deny file-read*')).toContain(`"${path}"`);
  expect(told('allow file-read*')).toContain(`"${tools}"`);
  expect(told('allow file-write*')).toContain(`"${work}"`);
  expect(told('allow file-write*')).not.toContain(tools);
  expect(told('deny file-write*')).toContain(`"${kept}"`);
  expect(readlinkSync(join(root, tools))).toBe(tools);
});
