import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { createProject } from '../support/project.ts';

const OLDEST = Number(manifest.engines.node.replace('>=', ''));

test.each(Object.keys(manifest.bin))(
  '%s refuses a Node that is too old, in one sentence',
  async (program) => {
    const project = createProject();
    const helpOn = (version: string) => {
      const pretend = `Object.defineProperty(process.versions, 'node', { value: '${version}' })`;
      const env = { NODE_OPTIONS: `--require ${project.write('version.cjs', pretend)}` };
      return project.run(['--help'], { program, env });
    };
    expect(await helpOn(`${OLDEST - 1}.9.0`)).toEqual({
      status: 1,
      stdout: '',
      stderr: `Rouse needs Node ${OLDEST} or later, but ${process.execPath} is ${OLDEST - 1}.9.0.\n`,
    });
    expect(await helpOn(`${OLDEST}.0.0`)).toMatchObject({ status: 0 });
  },
);
