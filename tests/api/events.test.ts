import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';
import { startUp, type Client } from './client.ts';

/** Reads events until one of this name comes, and then drops the connection. */
async function listenFor(api: Client, name: string, lastId?: string) {
  const headers = { ...api.headers, ...(lastId && { 'last-event-id': lastId }) };
  const response = await fetch(`${api.url}/api/events`, { headers });
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
    parser.feed(text);
    const found = events.find(({ event }) => event === name);
    if (found) return { id: found.id, data: JSON.parse(found.data) };
  }
  throw new Error(`The stream ended without ${name}`);
}

test('events resume where they stopped, even across a restart', async () => {
  const project = createProject('embedded', { dev: { runner: 'sim' } });
  await project.ok(['add', 'Seen already']);
  const first = await startUp(project);
  const start = await listenFor(first, 'status');
  expect(start.data.counts.total).toBe(1);

  await first.add({ title: 'Missed\n\nevent: reset' });
  await first.up.stop();
  await project.ok(['add', 'Made while it was down']);
  const second = await startUp(project);
  const missed = await listenFor(second, 'beads', start.id);
  expect(missed.data.items).toMatchObject([
    { title: 'Missed\n\nevent: reset' },
    { title: 'Made while it was down' },
  ]);

  const next = listenFor(second, 'beads', missed.id);
  await second.add({ title: 'Live' });
  expect((await next).data.items).toMatchObject([{ title: 'Live' }]);

  await project.seed(Array.from({ length: 600 }, () => ({})));
  const reset = await listenFor(second, 'reset', missed.id);
  expect((await listenFor(second, 'reset', '999999')).id).toBe(reset.id);
});
