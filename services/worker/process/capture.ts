import type { Readable } from 'node:stream';
import type { Masker } from './mask.ts';
import { Tail } from './tail.ts';

const KEPT = 2 ** 20;
/** A longer line is cut here, so that a program cannot fill the worker's memory with one. */
const MAX_LINE = 32 * 2 ** 20;

/** Either may return a promise, and the stream then waits for it. */
export interface Listener {
  /** Gets masked text. */
  onText?(text: string): unknown;
  /** Gets whole lines, not masked. */
  onLine?(line: string): unknown;
}

/** Reads one output stream of a program, no faster than its listener takes it, and keeps the end. */
export class Capture {
  readonly #tail = new Tail(KEPT);
  readonly #mask;
  #line = '';
  #draining = false;

  constructor(
    private readonly stream: Readable,
    masker: Masker,
    private readonly listener: Listener,
  ) {
    this.#mask = masker.stream();
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      this.#takeText(this.#mask.write(chunk));
      if (listener.onLine) this.#takeLines(chunk);
    });
  }

  /** The program has exited, so what is left in its pipe is read without waiting. */
  drain(): void {
    this.#draining = true;
    this.stream.resume();
  }

  /** Returns the last mebibyte, masked. */
  end(): string {
    this.#takeText(this.#mask.end());
    if (this.#line) this.#takeLines('\n');
    return this.#tail.text();
  }

  #takeText(text: string): void {
    if (!text) return;
    this.#tail.add(text);
    this.#waitFor(this.listener.onText?.(text));
  }

  #takeLines(chunk: string): void {
    const [rest = '', ...starts] = chunk.split('\n');
    if (this.#line.length < MAX_LINE) this.#line += rest;
    for (const start of starts) {
      this.#waitFor(this.listener.onLine?.(this.#line.replace(/\r$/, '')));
      this.#line = start;
    }
  }

  #waitFor(answer: unknown): void {
    if (!(answer instanceof Promise) || this.#draining) return;
    this.stream.pause();
    const resume = (): void => void this.stream.resume();
    answer.then(resume, resume);
  }
}
