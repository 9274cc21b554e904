import MarkdownIt from 'markdown-it';
import { RouseError } from '../../../shared/support/errors.ts';
import { lineError } from '../../../shared/support/line-error.ts';
import { LINE_BREAK } from '../../../shared/support/read-text.ts';
import { applyStatement, fieldOf, isStatement, takeAnnotations, type Annotations } from './annotations.ts';
import type { Entry, Line, Outline } from './entry.ts';
import { isTaskList, namesTask } from './task-list/numbers.ts';

const MAX_PLAN_MIB = 4;
const MAX_ITEMS = 10_000;
const MAX_HEADINGS = 1_000;
/** Of lists and quotes. The parser would silently drop what lies more than 50 lists deep. */
const MAX_NESTING = 16;

const CHECKBOX = /^\[([\sxX])\](?!\()(\\?\*(?=\s))?/;
/** Kiro marks a task that it has started or queued. */
const STARTED_CHECKBOX = /^\[([-~/])\](\\?\*)?(?=\s)/;
const ODD_CHECKBOX = /^\[(?:\s*|\s*[xX]\s*|[^\]\d])\](?:\s|$)/u;
const LOOKS_LIKE_ITEM = /^\s*(?:[-*+•–—]|\d{1,9}[.)])\s*\\?\[[\sxX]?\\?\](?!\()/;
/** Text from a web page has no-break spaces here, where Markdown takes only plain ones. */
const MARKERS = /^[\s#>*+\d.)-]+/;
const GOAL = /^[*_]{0,2}goal[*_]{0,2}:[*_]{0,2}(.*)$/i;

// Titles keep their Markdown as typed, so only the block structure is needed.
const markdown = new MarkdownIt({ html: true }).disable(['inline', 'reference', 'table']);
type Token = ReturnType<typeof markdown.parse>[number];

/** Front matter would read as a heading. Blanking it keeps the line numbers. */
function blankFrontMatter(lines: string[]): void {
  if (lines[0]?.trimEnd() !== '---' || !/^[\w-]+:/.test(lines[1] ?? '')) return;
  lines.fill('', 0, lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1);
}

function newEntry(kind: Entry['kind'], line: number, parent?: Entry): Entry {
  const entry: Entry = {
    kind,
    line,
    title: '',
    parent,
    children: [],
    done: false,
    optional: false,
    body: [],
    after: [],
    waitsFor: new Set(),
  };
  parent?.children.push(entry);
  return entry;
}

class OutlineReader {
  private readonly headings: { level: number; entry: Entry }[] = [];
  /** The open list items and quotes, each with the checklist item that it is or lies in. */
  private readonly containers: (Entry | undefined)[] = [];
  /** The item whose description each line belongs to. Null for a line that has been read as a title or a statement. */
  private readonly owners: (Entry | null | undefined)[] = [];
  /** The headings, by the index of their line. */
  private readonly sections = new Map<number, Entry>();
  private readonly counts = { item: 0, heading: 0 };
  private readonly source: string;

  constructor(private readonly outline: Outline) {
    this.source = outline.source;
  }

  read(tokens: Token[]): void {
    tokens.forEach((token, index) => this.visit(token, tokens[index - 1], tokens[index - 2]));
    let section = this.outline.root;
    this.outline.lines.forEach((line, index) => {
      section = this.sections.get(index) ?? section;
      const owner = this.owners[index];
      if (line && owner !== null) (owner ?? section).body.push(line);
    });
  }

  private get section(): Entry {
    return this.headings.at(-1)?.entry ?? this.outline.root;
  }

  private visit(token: Token, opener?: Token, container?: Token): void {
    const start = token.map?.[0] ?? 0;
    switch (token.type) {
      case 'list_item_open':
      case 'blockquote_open':
        if (this.containers.push(this.containers.at(-1)) > MAX_NESTING) {
          throw lineError(this.source, start + 1, `lists are nested more than ${MAX_NESTING} deep`);
        }
        return;
      case 'list_item_close':
      case 'blockquote_close':
        this.containers.pop();
        return;
      case 'inline': {
        const texts = token.content.split('\n');
        if (container?.type === 'list_item_open' && this.openItem(texts, container)) return;
        // A rule right below `Depends on:` makes a heading of it, which nobody means.
        const ruled = !opener?.markup.startsWith('#') && texts.some(isStatement);
        if (opener?.type === 'heading_open' && this.containers.length === 0 && !ruled) {
          if (!(this.outline.isTaskList && namesTask(token.content)))
            this.refuseHiddenItem(texts, start, 'start it with a dash, a space and [ ]');
          this.openHeading(texts.join(' '), Number(opener.tag.slice(1)), start);
        } else {
          this.readProse(texts, start);
        }
        return;
      }
      case 'code_block':
        return this.refuseHiddenItem(token.content.split('\n'), start, 'indent it less');
      case 'html_block': {
        const visible = token.content.trimStart().startsWith('<!--')
          ? token.content.split('-->')[1]
          : token.content;
        if (visible === undefined) throw lineError(this.source, start + 1, 'this comment is never closed');
        if (visible.trim() === '' && this.containers.length === 0)
          this.outline.lines.fill(undefined, start, token.map?.[1]);
        return this.refuseHiddenItem(visible.split('\n'), start, 'put a blank line after the HTML tag above');
      }
      case 'fence': {
        const texts = token.content.replace(/\n$/, '').split('\n');
        for (const line of this.outline.lines.slice(start, token.map?.[1])) if (line) line.fence = start + 1;
        const closed = (token.map?.[1] ?? 0) - start > texts.length + 1;
        if (!closed) this.refuseHiddenItem(texts, start + 1, `close the code fence on line ${start + 1}`);
      }
    }
  }

  private add(kind: Entry['kind'], text: string, index: number, parent: Entry): Entry {
    const line = index + 1;
    const limit = kind === 'item' ? MAX_ITEMS : MAX_HEADINGS;
    if (++this.counts[kind] > limit)
      throw lineError(this.source, line, `a plan has at most ${limit} ${kind}s`);
    const entry = newEntry(kind, line, parent);
    entry.title = text.replace(/\s+/g, ' ').trim();
    this.annotate(entry, entry.title, line, (target) => {
      entry.title = takeAnnotations(entry.title, target, { source: this.source, line });
    });
    this.owners[index] = null;
    return entry;
  }

  /** A task list was not written for Rouse, so there text that only resembles an annotation stays as text. */
  private annotate(entry: Entry, text: string, line: number, apply: (target: Annotations) => void): void {
    const { id, labels, priority, after } = entry;
    const draft = { id, labels, priority, after: [...after] };
    try {
      apply(draft);
      Object.assign(entry, draft);
    } catch (error) {
      if (!this.outline.isTaskList || !(error instanceof RouseError)) throw error;
      if (/\b(?:labels?|priority)\W{0,2}:/i.test(text))
        this.outline.note(line, `kept as text, since ${error.message.replace(/^.*?, line \d+: /, '')}`);
    }
  }

  private openHeading(text: string, level: number, index: number): void {
    while ((this.headings.at(-1)?.level ?? 0) >= level) this.headings.pop();
    this.headings.push({ level, entry: this.add('heading', text, index, this.section) });
    this.sections.set(index, this.section);
  }

  /** False for a list item that has no checkbox. */
  private openItem([first = '', ...rest]: string[], listItem: Token): boolean {
    const [start, end] = listItem.map ?? [0, 0];
    const started = this.outline.isTaskList ? STARTED_CHECKBOX.exec(first) : null;
    const box = CHECKBOX.exec(first) ?? started;
    if (!box) {
      // spec-kit explains its mark in a bullet that starts with it.
      if (!ODD_CHECKBOX.test(first) || (this.outline.isTaskList && /^\[P\] (?!T\d)/.test(first)))
        return false;
      throw lineError(
        this.source,
        start + 1,
        'a checkbox is [ ] for work to do, or [x] for work that is done',
      );
    }
    if (started)
      this.outline.note(
        start + 1,
        `[${started[1] ?? ''}] counts as not done; write [x] if nothing is left to do`,
      );
    const item = this.add('item', first.slice(box[0].length), start, this.containers.at(-1) ?? this.section);
    item.done = box[1]?.toLowerCase() === 'x';
    item.optional = box[2] !== undefined;
    this.containers[this.containers.length - 1] = item;
    for (let index = start + 1; index < end; index++) this.owners[index] = item;
    this.readProse(rest, start + 1);
    return true;
  }

  private readProse(texts: string[], start: number): void {
    this.refuseHiddenItem(texts, start, 'write "- [ ] ", indented to line up with the list that it is in');
    const item = this.containers.at(-1);
    texts.forEach((text, offset) => {
      const index = start + offset;
      const place = { source: this.source, line: index + 1 };
      const line = this.outline.lines[index] as Line;
      if (!item) this.section.goal ??= GOAL.exec(text.trim())?.[1]?.trim();
      if (this.outline.isTaskList) {
        // Its dependencies are read later, with the rest of its prose. An `id:` there is a field of some data model.
        if (/^(?:label|priority)/.test(fieldOf(text) ?? ''))
          this.annotate(item ?? this.section, text, place.line, (target) =>
            applyStatement(text, target, place),
          );
      } else if (isStatement(text)) {
        applyStatement(text, item ?? this.section, place);
        this.owners[index] = null;
      } else if (item) {
        line.text = takeAnnotations(line.text, item, place);
      }
    });
  }

  /** A person sees work in such a line and Markdown does not, so skipping it would lose a bead. */
  private refuseHiddenItem(texts: string[], start: number, fix: string): void {
    const offset = texts.findIndex((text) => LOOKS_LIKE_ITEM.test(text));
    if (offset < 0) return;
    throw lineError(
      this.source,
      start + offset + 1,
      `Markdown does not read this as a checklist item; ${fix}`,
    );
  }
}

/** The plan's headings and items, in the order of the file. */
export function readOutline(
  text: string,
  source: string,
  path: string | undefined,
  note: Outline['note'],
): Outline {
  if (Buffer.byteLength(text) > MAX_PLAN_MIB * 1024 * 1024) {
    throw new RouseError('invalid', `${source} is larger than ${MAX_PLAN_MIB} MiB; split the plan`);
  }
  const lines = text
    .replace(/^\uFEFF/, '')
    .normalize()
    .split(LINE_BREAK)
    .map((line) => line.replace(MARKERS, (markers) => markers.replaceAll('\u00A0', ' ')));
  blankFrontMatter(lines);
  const tokens = markdown.parse(lines.join('\n'), {});
  const textsAfter = (type: string, distance: number): string[] =>
    tokens.flatMap((token, index) => (token.type === type ? (tokens[index + distance]?.content ?? []) : []));
  const items = textsAfter('list_item_open', 2).flatMap((item) => /^\[.\]\\?(.*)/.exec(item)?.[1] ?? []);
  const outline: Outline = {
    source,
    root: newEntry('heading', 1),
    lines: lines.map((line, index) => ({ line: index + 1, text: line })),
    isTaskList: isTaskList(path ?? '', lines, items, textsAfter('heading_open', 1)),
    note,
  };
  new OutlineReader(outline).read(tokens);
  return outline;
}
