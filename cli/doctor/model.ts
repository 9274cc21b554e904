// Tries an agent's program as a run would start it: the same command, the same environment, and one short question.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { grantedVariables } from '../../services/worker/process/environment.ts';
import { Masker } from '../../services/worker/process/mask.ts';
import { LiveConversation } from '../../services/worker/run/live-conversation.ts';
import { specFor } from '../../services/worker/run/spec.ts';
import { quotable } from '../../services/worker/runners/failure.ts';
import { runnerOf } from '../../services/worker/runners/index.ts';
import { agentSandbox } from '../../services/worker/sandbox/sandbox.ts';
import { grantsOf } from '../../shared/config/grants.ts';
import type { Agent } from '../../shared/config/map-entry.ts';
import { spendOf, spendText } from '../../shared/domain/spend.ts';
import { newId } from '../../shared/support/ids.ts';
import { oneLine } from '../../shared/support/text.ts';
import { inScratchFolder } from '../scratch-folder.ts';

const PROMPT = 'This is a check that you can be reached. Use no tools, and reply with the one word OK.';
const TIMEOUT_SECONDS = 60;

const trials = new Map<string, Promise<string | undefined>>();

/** Returns what the question used. */
async function ask(agent: Agent, root: string): Promise<string | undefined> {
  const folders = { dir: join(root, 'work'), scratch: join(root, 'scratch'), binDir: join(root, 'bin') };
  for (const folder of Object.values(folders)) await mkdir(folder);
  const timeoutSeconds = Math.min(agent.timeoutSeconds, TIMEOUT_SECONDS);
  const trial = { ...agent, repo: undefined, cwd: undefined, timeoutSeconds };
  const spec = {
    ...specFor(trial, { runId: newId('doctor'), beadId: 'doctor' }, folders),
    conversationDir: folders.scratch,
  };
  const runner = runnerOf(agent);
  await writeFile(spec.promptFile, PROMPT);
  await runner.prepare?.(spec);

  const masker = new Masker(grantedVariables(agent));
  const ignore = (): undefined => undefined;
  let warning = '';
  const conversation: LiveConversation = new LiveConversation({
    sandbox: await agentSandbox(spec, { workDir: root }),
    runner,
    spec,
    prompt: PROMPT,
    masker,
    signal: new AbortController().signal,
    observer: {
      event(event) {
        if (event.type === 'warning') warning = ` ${event.text}`;
        // The model has been reached, and has no business doing anything here.
        if (event.type === 'tool_call') conversation.stop();
      },
      output: ignore,
      rawOutput: ignore,
      usage: ignore,
      saved: ignore,
    },
  });
  const { exit, failure, stopped, usage } = await conversation.run();
  const fault = exit.timedOut
    ? `Its model gave no answer in ${timeoutSeconds} s.${warning}`
    : failure && quotable(failure, masker);
  if (fault && !stopped) throw new Error(oneLine(masker.text(fault), 600));
  return spendText(spendOf({ usage }));
}

/** Says what it found, or throws what is wrong. Entries that start the same program in the same way share one try. */
export async function tryModel(agent: Agent): Promise<string> {
  const { runner, command, args, env, vars, gateway } = agent;
  const key = JSON.stringify([
    runner,
    command,
    args,
    env,
    vars,
    gateway,
    grantsOf(agent),
    runner === 'openclaw' && agent.agentId,
  ]);
  // The cost is shown once, as it is paid once.
  const isFirst = !trials.has(key);
  const used = await trials.getOrInsertComputed(key, () => inScratchFolder((root) => ask(agent, root)));
  return `its model answers${isFirst && used ? ` (${used})` : ''}`;
}
