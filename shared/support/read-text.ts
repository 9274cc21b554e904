import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { messageOf, RouseError } from './errors.ts';
import { lineError } from './line-error.ts';

const MIB = 1024 * 1024;
/** A string cannot hold 512 MiB. */
const MAX_TEXT_BYTES = 500 * MIB;
const MAX_LINE_LENGTH = 16 * MIB;
const LONGEST_BOM = 3;
const NOT_TEXT = 'this is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8';

export const LINE_BREAK = /\r\n|\r|\n/;

export interface NumberedLine {
  number: number;
  text: string;
}

function decoderFor(start: Uint8Array, fatal = true): TextDecoder {
  return new TextDecoder(getBOMEncoding(start) ?? 'utf-8', { fatal });
}

function notText(source: string, text: string, culprit: string): RouseError {
  return lineError(source, text.slice(0, text.indexOf(culprit)).split(LINE_BREAK).length, NOT_TEXT);
}

function tooLarge(source: string): RouseError {
  return new RouseError('invalid', `${source} is larger than ${MAX_TEXT_BYTES / MIB} MiB; split it`);
}

export function decodeText(bytes: Uint8Array, source: string): string {
  if (bytes.length > MAX_TEXT_BYTES) throw tooLarge(source);
  let text: string;
  try {
    text = decoderFor(bytes).decode(bytes);
  } catch {
    throw notText(source, decoderFor(bytes, false).decode(bytes), '\uFFFD');
  }
  // Binary files and unmarked UTF-16 can pass for UTF-8, but no text has a NUL.
  if (text.includes('\0')) throw notText(source, text, '\0');
  return text;
}

/** Reads a file, or standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const source = path === '-' ? 'standard input' : path;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: MIB });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_TEXT_BYTES) break;
    }
  } catch (cause) {
    const reasons: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a folder',
      EACCES: 'permission denied',
    };
    const reason = reasons[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new RouseError('invalid', `Cannot read ${source}: ${reason}`, { cause });
  }
  if (size > MAX_TEXT_BYTES) throw tooLarge(source);
  return decodeText(Buffer.concat(chunks), source);
}

/**
 * The stream's bytes, cut after each line feed so that a fault in one line does not take earlier
 * lines with it. The first piece is long enough to hold a byte order mark.
 */
async function* piecesOf(stream: Readable): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of stream as AsyncIterable<Buffer | string>) {
    let bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    if (start) {
      start = bytes = Buffer.concat([start, bytes]);
      if (bytes.length < LONGEST_BOM && !bytes.includes('\n')) continue;
      start = undefined;
    }
    for (let at = 0; at < bytes.length;) {
      const end = bytes.indexOf('\n', at) + 1 || bytes.length;
      yield bytes.subarray(at, end);
      at = end;
    }
  }
  if (start) yield start;
}

/** Yields each line, blank ones too, as soon as it ends. Bytes that are not text end the reading. */
export async function* readLines(stream: Readable, source = 'input'): AsyncIterable<NumberedLine> {
  let decoder: TextDecoder | undefined;
  let number = 1;
  let pending = '';
  let afterReturn = false;

  const decode = (piece?: Buffer): string => {
    try {
      return decoder?.decode(piece, { stream: piece !== undefined }) ?? '';
    } catch {
      throw lineError(source, number, NOT_TEXT);
    }
  };

  for await (const piece of piecesOf(stream)) {
    decoder ??= decoderFor(piece);
    const text = decode(piece);
    if (text === '') continue;
    const parts = (afterReturn && text.startsWith('\n') ? text.slice(1) : text).split(LINE_BREAK);
    afterReturn = text.endsWith('\r');
    for (const [index, part] of parts.entries()) {
      if (index > 0) {
        yield { number: number++, text: pending };
        pending = '';
      }
      if (part.includes('\0')) throw lineError(source, number, NOT_TEXT);
      pending += part;
      if (pending.length > MAX_LINE_LENGTH) {
        throw lineError(source, number, `the line is longer than ${MAX_LINE_LENGTH / MIB} MiB`);
      }
    }
  }
  pending += decode();
  if (pending !== '') yield { number, text: pending };
}
