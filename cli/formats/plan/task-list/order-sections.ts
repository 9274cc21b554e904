// Reads what a section such as "Dependencies" says about the order of tasks and phases.
import { NOTHING } from '../annotations.ts';
import { holdsItems, type Entry } from '../entry.ts';
import type { References } from './references.ts';
import { clausesOf, FILLER, FREEDOM, splitLabel, withoutMarkup, type Relation } from './sentences.ts';
import type { Waits } from './waits.ts';
import { readWaves } from './waves.ts';

const DRAWING = /[│├└┌┐┘┤┬┴┼▼↓↑←↘↙]/;
const DEPENDS_COLUMN = /^\s*(?:depend|prerequisite|requires|blocked by|after)/i;
const NEEDS_NOTHING = /\bstart immediately|^no dependencies\W*$|^(?:none|nothing)\W*$/i;
const NEEDS_NO_STORY = /\bindependent\b|\bno (?:\w+ )?dependenc/i;
const IN_TURN = /\bsequential|\bin (?:order|sequence)\b/i;
/** With no number in it: "all earlier phases", "all other work". */
const EVERYTHING = /^(?:all|any|every\w*|others)\b\D*$/i;

export class OrderReader {
  constructor(
    private readonly references: References,
    private readonly waits: Waits,
  ) {}

  /**
   * Each line is applied, or says nothing about order, or is reported. A section of `examples`, such as "Parallel
   * opportunities", is mostly advice on sharing out the work, so only its plain statements count.
   */
  readSection({ title, body }: Entry, examples: boolean): void {
    const { references, waits } = this;
    const drawings = new Set(
      body.filter(({ text }) => DRAWING.test(text)).map(({ fence, line }) => fence ?? line),
    );
    const waves = readWaves(body, references, waits);
    // A label is the topic of its own line, and of the lines that are indented under it.
    const topics = [{ depth: -Infinity, entries: references.find(title).entries }];
    let column = -1;
    for (const { line, text, fence } of body) {
      let words = withoutMarkup(text);
      if (words === '' || fence === line || (fence && waves.has(fence))) continue;
      if (drawings.has(fence ?? line)) {
        if (!examples) waits.unread(fence ?? line, references.find(words).entries);
        continue;
      }
      const cells = words.startsWith('|') ? words.split('|').slice(1) : [];
      if (column < 1 || cells.length === 0) {
        column = cells.findIndex((cell) => DEPENDS_COLUMN.test(cell));
        if (column > 0) continue;
      } else {
        words = `${cells[0]?.trim() ?? ''}: depends on ${cells[column]?.trim() ?? ''}`;
      }
      const depth = /^\s*(?:[-*+]\s)?/.exec(text)?.[0].length ?? 0;
      while ((topics.at(-1)?.depth ?? -1) >= depth) topics.pop();
      const { label, rest } = splitLabel(words);
      if (label) topics.push({ depth, entries: references.find(label).entries });
      if (!this.readClaims(topics.at(-1)?.entries ?? [], rest, line, examples)) waits.unread(line, []);
    }
  }

  /** False if the text says something about order that was not applied. */
  readClaims(topic: Entry[], text: string, line: number, examples = false): boolean {
    const understood = clausesOf(text).flatMap(({ text: clause, relations, isRemark }) => {
      // In "Depends on US1 (needs its screens)" the bracket only gives the reason.
      if (isRemark && !this.#namesAny(clause)) return true;
      if (relations.length === 0) return this.#readMention(topic, clause, line, examples);
      const isPlain = ({ left, right }: Relation): boolean =>
        this.#namesAny(right) && (this.#namesAny(left) || (topic.length > 0 && FILLER.test(left)));
      return relations
        .filter((each) => !examples || isPlain(each))
        .map((each) => this.#apply(topic, each, line));
    });
    return understood.every(Boolean);
  }

  #namesAny(text: string): boolean {
    const { entries, unknown } = this.references.find(text);
    return entries.length + unknown.length > 0;
  }

  #storiesAmong(entries: Entry[]): Entry[] {
    return entries.filter((entry) => this.references.stories.has(entry));
  }

  /** A clause with no word such as "after". */
  #readMention(topic: Entry[], clause: string, line: number, examples: boolean): boolean {
    const others = this.references.find(clause).entries.filter((entry) => !topic.includes(entry));
    if (IN_TURN.test(clause) && !FREEDOM.test(clause) && others.every(({ kind }) => kind === 'item'))
      return others
        .slice(1)
        .every((task, index) => this.waits.add([task], [others[index] as Entry], line, false));
    if (examples) return true;
    if (NEEDS_NOTHING.test(clause)) this.waits.release(topic);
    else if (NEEDS_NO_STORY.test(clause)) this.waits.release(this.#storiesAmong(topic));
    if (others.length === 0 || FREEDOM.test(clause)) return true;
    this.waits.keepInPlace([...topic, ...others]);
    return false;
  }

  #apply(topic: Entry[], { left, right, word }: Relation, line: number): boolean {
    const { references, waits } = this;
    const named = references.find(left);
    const subjects = named.entries.length > 0 || !FILLER.test(left) ? named.entries : topic;
    const reversed = word === 'before' || word === 'arrow';
    if (NOTHING.test(right) || /^:?-+:?$/.test(right)) {
      if (!reversed) waits.release(subjects);
      return true;
    }
    const { entries, unknown } = references.find(right);
    if (EVERYTHING.test(right) && subjects.length > 0) {
      // "After all stories" is never a reason to go ahead of a phase that is listed earlier.
      if (!reversed) waits.keepInPlace(subjects);
      if (entries.length === 0) return subjects.every((subject) => this.#applyToAll(subject, reversed, line));
    }
    const [waiting, first] = reversed ? [entries, subjects] : [subjects, entries];
    // "US1 and the new parser" names more than was found.
    const isWhole = right
      .split(/,|\band\b|\+/)
      .every((part) => !/\p{L}{3}/u.test(part) || this.#namesAny(part));
    // People draw an arrow either way round, so one that points up the list is not trusted.
    const added = waits.add(waiting, first, line, word !== 'arrow');
    if (!added || !isWhole || unknown.length + named.unknown.length > 0) {
      waits.keepInPlace(subjects.length > 0 ? waiting : [...waiting, ...topic]);
      return false;
    }
    if (word !== 'arrow' && first.some(({ kind }) => kind === 'heading'))
      waits.release(reversed ? this.#storiesAmong(waiting) : waiting);
    return true;
  }

  /** "Blocks all other work" and "after all of the above" are about the entries on one side of it in the list. */
  #applyToAll(subject: Entry, blocks: boolean, line: number): boolean {
    const siblings = subject.parent?.children.filter(holdsItems) ?? [];
    const others = siblings.filter((each) => (blocks ? each.line > subject.line : each.line < subject.line));
    if (others.length === 0) return true;
    return blocks
      ? this.waits.add(others, [subject], line, false)
      : this.waits.add([subject], others, line, false);
  }
}
