import { sameLabel } from '../shared/domain/labels.ts';
import { readLines } from '../shared/support/read-text.ts';
import { parseWake, type WakeLine } from './formats/wake.ts';

/** The WAKE lines on stdin, each as soon as it comes: all, or those for one label. */
export async function* readWakes(label: string | undefined): AsyncGenerator<WakeLine> {
  for await (const { text } of readLines(process.stdin, 'standard input')) {
    const wake = parseWake(text);
    if (wake && (label === undefined || sameLabel(wake.label, label))) yield wake;
  }
}
