import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import { clip, plural } from '../../../shared/support/text.ts';

const LINES_OF_TOOL = 12;
const LINE_LENGTH = 400;

/** The start and the end of a tool's input or result, which is where its point usually is. */
function excerpt(text: string): string {
  const lines = text.trimEnd().split('\n');
  const [half, left] = [LINES_OF_TOOL / 2, lines.length - LINES_OF_TOOL];
  const shown =
    left > 1 ? [...lines.slice(0, half), `[${plural(left, 'more line')}]`, ...lines.slice(-half)] : lines;
  return shown.map((line) => clip(line, LINE_LENGTH)).join('\n');
}

/** Every line but the first is indented, so that nothing an agent writes can pass for another event. */
function entry(label: string, text: string): string {
  return `${label}${text.trimEnd().replaceAll('\n', '\n    ')}\n`;
}

/** An event as lines of plain text. `whole` leaves tools' inputs and results uncut. Running totals of usage have no text. */
export function eventText(event: TranscriptEvent, whole = false): string {
  const tool = whole ? (text: string): string => text : excerpt;
  switch (event.type) {
    case 'message':
      return entry('Agent: ', event.text);
    case 'thought':
      return entry('Thinks: ', tool(event.text));
    case 'note':
      return entry('Told: ', event.text);
    case 'tool_call':
      return entry(`> ${event.name}: `, tool(event.text));
    case 'tool_result':
      return entry(
        event.failed ? '  Failed: ' : '    ',
        tool(event.text).trim() === '' ? '(no output)' : tool(event.text),
      );
    case 'denial':
      return entry(`  Denied ${event.name}: `, event.text);
    case 'warning':
      return entry('Warning: ', event.text);
    case 'check':
      return entry('Check: ', event.text.trim() === '' ? '(no output)' : event.text);
    case 'output':
      return event.text;
    case 'usage':
      return '';
  }
}
