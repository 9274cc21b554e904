import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command } from '../../services/worker/runners/command.ts';
import { specFor } from './spec.ts';

const entry = { runner: 'command', command: ['/opt/check.sh'] };

test.each([
  [
    '{"inputTokens": 5, "outputTokens": 2, "dollars": 0.1}',
    { inputTokens: 5, outputTokens: 2, tokens: 7, dollars: 0.1 },
  ],
  ['{"tokens": -1}', undefined],
  ['not JSON', undefined],
])('reads the usage file %s', (report, usage) => {
  const spec = specFor(entry);
  writeFileSync(command.launch(spec).env!.ROUSE_USAGE_FILE!, report);
  expect(command.read({ status: 0, stdout: 'ok\n', stderr: '' }, spec)).toEqual({ text: 'ok', usage });
});

test('whatever a failing script says, it fails its attempt and pauses nothing', () => {
  expect(
    command.read({ status: 3, stdout: '', stderr: 'error: unknown option' }, specFor(entry)).failure,
  ).toEqual({
    class: 'agent_blocker',
    message: 'check.sh exited with status 3: error: unknown option',
  });
});
