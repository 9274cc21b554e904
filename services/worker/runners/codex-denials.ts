import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { z } from 'zod';
import { tryJson } from '../../../shared/support/text.ts';
import { inputText, parseAs, textContent } from './reply.ts';
import type { Channel } from './runner.ts';

const MAX_READ_BYTES = 4 * 2 ** 20;
const REFUSED = /read-only file system|operation not permitted|permission denied|\bsandbox\b|rejected by/i;

const lineSchema = z.object({
  type: z.literal('response_item'),
  payload: z.object({
    call_id: z.string(),
    name: z.string().optional(),
    arguments: z.string().optional(),
    input: z.string().optional(),
    output: textContent.optional(),
  }),
});

function sizeOf(file: string): number {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : 0;
}

/**
 * Finds the calls that Codex's own sandbox refused. The server says nothing of those, so they are read from
 * the file in which Codex keeps the conversation.
 */
export class CodexDenials {
  /** The ids of the calls that the server did report. */
  readonly shown = new Set<string>();
  readonly #calls = new Map<string, { name: string; text: string }>();
  #file: string | undefined;
  #offset = 0;

  constructor(private readonly channel: Channel) {}

  /** What the file holds already is from earlier runs. */
  follow(file: string): void {
    this.#guarded(() => ([this.#offset, this.#file] = [sizeOf(file), file]));
  }

  look(): void {
    this.#guarded(() => this.#newLines().forEach((line) => this.#take(line)));
  }

  /** A file that cannot be read costs the transcript these denials, and the run nothing. */
  #guarded(work: () => unknown): void {
    try {
      work();
    } catch {
      this.#file = undefined;
    }
  }

  #newLines(): string[] {
    const size = this.#file ? sizeOf(this.#file) : 0;
    if (!this.#file || size <= this.#offset) return [];
    const start = Math.max(this.#offset, size - MAX_READ_BYTES);
    const [fd, bytes] = [openSync(this.#file, 'r'), Buffer.alloc(size - start)];
    try {
      readSync(fd, bytes, { position: start });
    } finally {
      closeSync(fd);
    }
    const end = bytes.lastIndexOf('\n') + 1;
    this.#offset = start + end;
    return bytes.toString('utf8', 0, end).split('\n');
  }

  #take(line: string): void {
    const item = parseAs(lineSchema, line)?.payload;
    if (!item) return;
    const { call_id: id, name, output } = item;
    if (name)
      return void this.#calls.set(id, { name, text: item.input ?? inputText(tryJson(item.arguments ?? '')) });
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    // `write_stdin` only fetches more output of a command that was shown.
    if (!call || call.name === 'write_stdin' || this.shown.delete(id) || !REFUSED.test(output ?? '')) return;
    const tool = call.name === 'exec_command' ? 'Shell' : call.name;
    this.channel.emit({ type: 'tool_call', id, name: tool, text: call.text });
    this.channel.emit({
      type: 'denial',
      id,
      name: tool,
      text: output?.replace(/^[^]*?\nOutput:\n/, '') ?? '',
    });
  }
}
