import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'plist';
import which from 'which';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';
import { until } from '../support/wait.ts';

const ODD = `my "shop" 100%h $HOME \${USER} <&> a\\b`;

function oddProject() {
  const project = createProject();
  const map = {
    $notify: [{ urlEnv: 'SLACK_URL', format: 'slack' }, { urlEnv: 'HOOK_URL' }],
    dev: { agentId: 'dev', actor: 'dev', runner: 'claude', env: ['DEPLOY_KEY'] },
  };
  const cwd = dirname(dirname(project.write(`${ODD}/agents/agent-map.json`, JSON.stringify(map))));
  project.write(`${ODD}/keys.env`, 'HOOK_URL=dummy-hook\nDEPLOY_KEY=dummy-deploy\n');
  const env = {
    ROUSE_WORK_DIR: join(cwd, 'work'),
    ROUSE_TOKEN: 'dummy-token',
    ANTHROPIC_API_KEY: 'dummy-key',
    SLACK_URL: 'dummy-slack',
    DEPLOY_KEY: 'dummy-deploy',
  };
  const print = async (format: string) => {
    const { status, stdout, stderr } = await project.run(
      ['service', '--format', format, '--keys', 'keys.env'],
      { cwd, env },
    );
    expect(status).toBe(0);
    expect(stdout + stderr).not.toContain('dummy-');
    expect(stderr).toContain('will lack ANTHROPIC_API_KEY, ROUSE_TOKEN, SLACK_URL.');
    return stdout;
  };
  return { project, cwd, print };
}

test.skipIf(!which.sync('systemd-analyze', { nothrow: true }))(
  'systemd accepts the unit, and reads its odd paths as they are',
  async () => {
    const { project, cwd, print } = oddProject();
    const file = join(project.base, 'rouse-shop.service');
    writeFileSync(file, await print('systemd'));
    const verify = (more = {}) => {
      const env = { PATH: process.env.PATH, HOME: project.base, XDG_RUNTIME_DIR: project.base, ...more };
      return spawnSync('systemd-analyze', ['--user', 'verify', file], { env, encoding: 'utf8' });
    };
    const { status, stderr } = verify();
    expect([status, stderr.split('\n').filter((line) => line.includes('rouse-shop'))]).toEqual([0, []]);

    // At this level it prints the unit as it has understood it. It turns $$ into $ only when it starts the program.
    const understood = verify({ SYSTEMD_LOG_LEVEL: 'debug' }).stdout;
    expect(understood).toContain(`WorkingDirectory: ${cwd}\n`);
    expect(understood).toContain(`Environment: ROUSE_WORK_DIR=${cwd}/work\n`);
    const command = /Command Line: (.*)/.exec(understood)![1]!.replace(/\\(.)/g, '$1');
    expect(command).toContain(`--keys "${cwd.split('$').join('$$')}/keys.env"`);
  },
);

test("launchd's property list holds a command that starts the fleet, with its keys and no login link", async () => {
  const { project, cwd, print } = oddProject();
  const job = parse(await print('launchd')) as Record<string, never>;
  expect(job).toMatchObject({ WorkingDirectory: cwd, KeepAlive: { SuccessfulExit: false } });
  const [, , ...args] = job.ProgramArguments as string[];
  const fleet = project.start(args, { cwd, env: job.EnvironmentVariables });
  await until(() => fleet.stderr.includes('Listening at'), 'the fleet');
  await project.ok(['stop'], { cwd });
  const { status, stdout, stderr } = await fleet.ended;
  expect([status, stdout]).toEqual([0, '']);
  expect(stderr).toContain('HOOK_URL must hold an http or https address');
});
