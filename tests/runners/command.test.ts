import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command } from '../../services/worker/runners/command.ts';
import { converse, specFor } from './spec.ts';

const entry = { runner: 'command', command: ['/opt/check.sh'] };
const none = { inputTokens: 0, outputTokens: 0, tokens: 0 };

test.each([
  [
    '{"inputTokens": 5, "outputTokens": 2, "dollars": 0.1}',
    { inputTokens: 5, outputTokens: 2, tokens: 7, dollars: 0.1 },
  ],
  ['{"tokens": 1200, "dollars": null}', { ...none, tokens: 1200 }],
  ['{"dollars": 0.25}', { ...none, dollars: 0.25 }],
  ['{"tokens": -1, "dollars": 2}', { ...none, dollars: 2 }],
  ['\ufeff{"tokens": 3}\r\n', { ...none, tokens: 3 }],
  ['{"tokens": "many"}', undefined],
  ['not JSON', undefined],
])('counts what is valid in the usage file %j', async (report, usage) => {
  const spec = specFor(entry);
  const program = converse(command, spec);
  writeFileSync(command.launch(spec).env!.ROUSE_USAGE_FILE!, report);
  expect(await program.end(0, { stdout: 'ok\n' })).toMatchObject({ text: 'ok', failure: undefined });
  expect(program.meter.usage).toEqual(usage);
});

test('whatever a failing script says, it fails its attempt and pauses nothing', async () => {
  const { failure } = await converse(command, specFor(entry)).end(3, { stderr: 'error: unknown option' });
  expect(failure).toEqual({
    class: 'agent_blocker',
    message: 'check.sh exited with status 3: error: unknown option',
  });
});
