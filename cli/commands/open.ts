import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { loginLink, readAddress, type Address } from '../../services/api/access/address.ts';
import { findPaths, setting } from '../../shared/config/paths.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { shellWord } from '../../shared/support/text.ts';
import { SECOND } from '../../shared/support/time.ts';
import { demoStateDirs } from '../demo-folder.ts';
import { printMessage } from '../output/print.ts';
import { define, type Flags } from './define.ts';

function isAlive(url: string): Promise<boolean> {
  return fetch(`${url}/healthz`, { signal: AbortSignal.timeout(10 * SECOND) }).then(
    ({ ok }) => ok,
    () => false,
  );
}

interface Running {
  stateDir: string;
  address: Address;
}

async function firstRunning(stateDirs: string[]): Promise<Running | undefined> {
  for (const stateDir of stateDirs) {
    const address = readAddress(stateDir);
    if (address && (await isAlive(address.url))) return { stateDir, address };
  }
  return undefined;
}

/** A project with a state directory of its own is only told of a demo, so that nobody takes that for their fleet. */
async function runningDemo(stateDir: string, isNamed: boolean): Promise<Running> {
  const demo = await firstRunning(demoStateDirs());
  if (demo && !isNamed && !existsSync(stateDir)) {
    printMessage(`This is the demo that runs in ${dirname(demo.stateDir)}.`);
    return demo;
  }
  const hint = demo ? ` For the running demo: rouse open --state-dir ${shellWord(demo.stateDir)}` : '';
  throw new RouseError('unavailable', `No API is running on ${stateDir}. Start one with 'rouse up'.${hint}`);
}

export function addOpenCommand(program: Command): void {
  define(
    program,
    'open',
    'print a link that logs one browser in to the dashboard',
    'xdg-open "$(rouse open)"',
    'docker compose exec api rouse open',
  ).action(async (_, command: Command) => {
    const flags = command.optsWithGlobals<Flags>();
    const { stateDir } = findPaths(flags);
    const isNamed = (flags.stateDir ?? setting('ROUSE_STATE_DIR')) !== undefined;
    const { address } = (await firstRunning([stateDir])) ?? (await runningDemo(stateDir, isNamed));
    const link = loginLink(address);
    console.log(flags.json ? JSON.stringify({ url: address.url, link }) : link);
  });
}
