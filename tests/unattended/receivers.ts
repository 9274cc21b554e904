import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Project } from '../support/project.ts';

export const KINDS = ['command', 'webhook', 'slack', 'ntfy'] as const;
export type Kind = (typeof KINDS)[number];
export type Mood = 'takes' | 'fails' | 'hangs';

export const SIGNING_SECRET = `whsec_${Buffer.from('a dummy secret for these tests').toString('base64')}`;
/** Every receiver refuses a message that holds this. */
export const UNWELCOME = 'unwelcome';
export const SECRET_PATH = 'dummy-secret-path';

export interface Try {
  mood: Mood;
  body: string;
  path?: string;
  headers?: IncomingHttpHeaders;
}

function commandReceiver(project: Project, name: string) {
  const log = join(project.dir, `agents/${name}.log`);
  project.write(
    `agents/${name}.sh`,
    `#!/bin/sh
mood=$(cat ${name}.mood) body=$(cat /dev/stdin)
status=3; case $body in *${UNWELCOME}*) mood=fails status=65;; esac
printf '%s %s\\n' "$mood" "$body" >> ${name}.log
case $mood in fails) echo 'No signal' >/dev/stderr; exit $status;; hangs) sleep 600;; esac`,
    0o755,
  );
  const lines = () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1) : []);
  return {
    fields: { command: [`./${name}.sh`] },
    tries: (): Try[] => lines().map((line) => ({ mood: line.slice(0, 5) as Mood, body: line.slice(6) })),
    setMood: (mood: Mood) => void project.write(`agents/${name}.mood`, mood),
  };
}

async function addressReceiver(project: Project, name: string, format: Kind) {
  const tries: Try[] = [];
  let mood: Mood;
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const refuses = body.includes(UNWELCOME);
      tries.push({ mood: refuses ? 'fails' : mood, body, path: request.url, headers: request.headers });
      if (refuses) response.writeHead(400).end();
      else if (mood !== 'hangs')
        response.writeHead(mood === 'takes' ? 200 : 503).end(`Posted to ${request.url}`);
    });
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const urlEnv = `${name.toUpperCase()}_URL`;
  project.env[urlEnv] = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${SECRET_PATH}`;
  project.env.SIGNING_SECRET = SIGNING_SECRET;
  return {
    fields: { urlEnv, format, ...(format === 'webhook' && { secretEnv: 'SIGNING_SECRET' }) },
    tries: () => tries,
    setMood: (next: Mood) => void (mood = next),
  };
}

/** A receiver on this host that records each try. `entry` is its item for `$notify`. */
export async function openReceiver(project: Project, kind: Kind, name: string = kind) {
  const { fields, tries, setMood } =
    kind === 'command' ? commandReceiver(project, name) : await addressReceiver(project, name, kind);
  setMood('takes');
  const bodies = (mood: Mood) => tries().flatMap((each) => (each.mood === mood ? each.body : []));
  return {
    name,
    entry: (more: object = {}) => ({ name, ...fields, ...more }),
    tries,
    bodies,
    setMood,
    taken: () => bodies('takes').map((body) => JSON.parse(body)),
  };
}

export const openEachKind = (project: Project) =>
  Promise.all(KINDS.map((kind) => openReceiver(project, kind)));
