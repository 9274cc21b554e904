// Reads the order that a task list states in prose, and says which lines it could not follow.
import { shown } from '../../../../shared/support/line-error.ts';
import { NOTHING, statedPrerequisites } from '../annotations.ts';
import { entriesIn, holdsItems, lineageOf, type Entry, type Line, type Outline } from '../entry.ts';
import { Names } from '../names.ts';
import { References } from './references.ts';
import { clausesOf, FREEDOM, splitLabel, withoutMarkup, type Relation } from './sentences.ts';
import { Waits } from './waits.ts';
import { readWaves } from './waves.ts';

const ABOUT_ORDER =
  /d[eé]pend|prerequisite|\border\b|critical path|sequenc|abhängig|зависим|依[賴赖存]|相依|의존|順序|顺序/i;
const DRAWING = /[│├└┌┐┘┤┬┴┼▼↓↑←↘↙]/;
/** Words that may stand between a label and its verb, as in "US2: Can start after …". */
const FILLER =
  /^(?:\W|\b(?:can|must|should|will|be|is|are|it|this|these|all|both|also|only|and|so|then|phase|story|tasks?|start|begin|run|proceed|done|completed?|in parallel)\b)*$/i;
const NEEDS_NOTHING = /\bstart immediately|^no dependencies\W*$|^(?:none|nothing)\W*$/i;
const NEEDS_NO_STORY = /\bindependent\b|\bno (?:\w+ )?dependenc/i;
const EVERYTHING = /^all\b/i;
const BEAD_ID = /^[a-z][\w.]*(?:-[\w.]+)+$/i;
const LONGEST_LINE = 2_000;

class ProseReader {
  readonly references: References;
  readonly waits: Waits;
  readonly #names: Names;

  constructor(private readonly outline: Outline) {
    this.references = new References(outline.root);
    this.waits = new Waits(outline, this.references.stories);
    this.#names = new Names(entriesIn(outline.root).filter(holdsItems), outline.source);
  }

  /** The text of a task or a phase is mostly about other things, so only what plainly names a task counts. */
  readOwnText(owner: Entry): void {
    for (const { names, line } of owner.after.splice(0)) this.#readStatement(owner, names, line);
    const title: Line[] = owner.kind === 'item' ? [{ line: owner.line, text: owner.title }] : [];
    for (const { line, text, fence } of [...title, ...owner.body]) {
      if (fence) continue;
      const words = withoutMarkup(text.slice(0, LONGEST_LINE));
      const names = statedPrerequisites(words);
      if (names === undefined) this.#readMentions(owner, words, line);
      else this.#readStatement(owner, names, line);
    }
  }

  /** A section such as "Dependencies". Every line of it is either applied, harmless, or reported. */
  readSection(section: Entry): void {
    const drawings = new Set(
      section.body.filter(({ text }) => DRAWING.test(text)).map((each) => each.fence ?? each.line),
    );
    const waves = readWaves(section.body, this.references, this.waits);
    let topic = this.references.find(section.title).entries;
    let column = -1;
    for (const { line, text, fence } of section.body) {
      if (fence === line || (fence && waves.has(fence))) continue;
      let words = withoutMarkup(text.slice(0, LONGEST_LINE));
      if (drawings.has(fence ?? line)) {
        this.waits.unread(fence ?? line, this.references.find(words).entries);
        continue;
      }
      if (words.startsWith('|')) {
        const cells = words.split('|').slice(1);
        const header = cells.findIndex((cell) =>
          /^\s*(?:depend|prerequisite|requires|blocked by|after)/i.test(cell),
        );
        if (header > 0 && column < 0) {
          column = header;
          continue;
        }
        if (column > 0) words = `${cells[0]?.trim() ?? ''}: depends on ${cells[column]?.trim() ?? ''}`;
      } else {
        column = -1;
      }
      const { label, rest } = splitLabel(words);
      if (label) topic = this.references.find(label).entries;
      if (!this.#readClaims(topic, rest, line)) this.waits.unread(line, topic);
    }
  }

  /** False if the line says something about order that was not applied. */
  #readClaims(topic: Entry[], text: string, line: number): boolean {
    const understood = clausesOf(text).map(({ text: clause, relations }) => {
      if (relations.length > 0) return relations.map((each) => this.#apply(topic, each, line)).every(Boolean);
      if (NEEDS_NOTHING.test(clause)) this.waits.release(topic);
      else if (NEEDS_NO_STORY.test(clause))
        this.waits.release(topic.filter((each) => this.references.stories.has(each)));
      const { entries, unknown } = this.references.find(clause);
      const others = entries.filter((entry) => !topic.includes(entry));
      if (FREEDOM.test(clause) || others.length + unknown.length === 0) return true;
      this.waits.unread(line, others);
      return false;
    });
    return understood.every(Boolean);
  }

  #apply(topic: Entry[], { left, right, word }: Relation, line: number): boolean {
    const named = this.references.find(left);
    const subjects = named.entries.length > 0 || !FILLER.test(left) ? named.entries : topic;
    if (NOTHING.test(right) || /^:?-+:?$/.test(right)) {
      if (word !== 'before') this.waits.release(subjects);
      return true;
    }
    const { entries, unknown } = this.references.find(right);
    const reversed = word === 'before' || word === 'arrow';
    const [waiting, first] = reversed ? [entries, subjects] : [subjects, entries];
    // "All earlier phases" is what the order of the list says already.
    if (!reversed && EVERYTHING.test(right) && !/\d/.test(right)) {
      this.waits.keepInPlace(waiting);
      if (waiting.every(({ kind }) => kind === 'heading') && entries.length === 0) return waiting.length > 0;
    }
    const isWhole = right
      .split(/,|\band\b|\+/)
      .every(
        (part) => !/[a-z]{3}/i.test(part) || /\d/.test(part) || this.references.find(part).entries.length > 0,
      );
    // People draw an arrow either way round, so one that points up the list is not trusted.
    const added = this.waits.add(waiting, first, line, word !== 'arrow');
    if (!added || !isWhole || unknown.length + named.unknown.length > 0) {
      this.waits.keepInPlace(waiting);
      return false;
    }
    if (word !== 'arrow' && first.some(({ kind }) => kind === 'heading'))
      this.waits.release(reversed ? waiting.filter((each) => this.references.stories.has(each)) : waiting);
    return true;
  }

  /** `Depends on: …`, which may also name titles, ids and beads, as in any plan. */
  #readStatement(owner: Entry, names: string, line: number): void {
    const exact = this.#names.tryResolve(names, line);
    const beads = exact?.filter((each) => typeof each === 'string') ?? [];
    if (!exact || !beads.every((id) => BEAD_ID.test(id) && this.references.find(id).entries.length === 0))
      return this.#readDeclared(owner, `depends on ${names}`, line);
    const entries = exact.filter((each) => typeof each !== 'string');
    for (const id of beads) owner.waitsFor.add(id);
    if (entries.length > 0 && !this.waits.add([owner], entries, line, true)) this.#report(owner, names, line);
    else if (beads.length === 0 && entries.every(({ kind }) => kind === 'heading'))
      this.waits.release([owner]);
  }

  #readDeclared(owner: Entry, text: string, line: number): void {
    if (!this.#readClaims([owner], text, line)) this.#report(owner, text, line);
  }

  #readMentions(owner: Entry, text: string, line: number): void {
    // spec-kit opens every list with the documents that it was made from.
    if (/^prerequisites:.*\.md\b/i.test(text)) return;
    if (/^(?:depends|dependenc(?:y|ies)|prerequisites?|requires|blocks) ?:/i.test(text))
      return this.#readDeclared(owner, text, line);
    for (const { text: clause, relations } of clausesOf(text)) {
      for (const { left, right, word } of relations) {
        if (word === 'arrow') continue;
        // In "after 1.5 seconds" the number is no task, and in "after the user has seen T012" the task is no prerequisite.
        const isPlain = word === 'depends' || (left === '' && /^[\d.,\s–-]+$/.test(right));
        const opening = this.references.find(right.split(' ', 3).join(' '), isPlain);
        if (opening.entries.length + opening.unknown.length === 0) {
          if (left === '' && /^(?:depends on|blocked by)/i.test(clause)) this.#report(owner, clause, line);
          continue;
        }
        const { entries, unknown } = this.references.find(right, isPlain);
        const named = owner.kind === 'heading' ? this.references.find(left, false).entries : [];
        const subjects = named.length > 0 ? named : [owner];
        const others = entries.filter((entry) => !lineageOf(owner).includes(entry));
        const [waiting, first] = word === 'before' ? [others, subjects] : [subjects, others];
        const isSure = word === 'depends' || FILLER.test(left);
        if (unknown.length > 0 || (others.length > 0 && !this.waits.add(waiting, first, line, isSure)))
          this.#report(owner, clause, line);
      }
    }
  }

  #report(owner: Entry, text: string, line: number): void {
    this.waits.keepInPlace([owner]);
    if (!owner.done)
      this.outline.note(
        line,
        `could not follow all of ${shown(text)}, so the order of the list stands in for it`,
      );
  }
}

/** Fills in each entry's `waitsFor`, and returns what that leaves of the order of the list. */
export function readStatedOrder(outline: Outline): Waits {
  const reader = new ProseReader(outline);
  for (const entry of [outline.root, ...entriesIn(outline.root)]) {
    const aboutOrder = lineageOf(entry).some((outer) => !holdsItems(outer) && ABOUT_ORDER.test(outer.title));
    if (holdsItems(entry)) reader.readOwnText(entry);
    else if (aboutOrder || /parallel/i.test(entry.title)) reader.readSection(entry);
  }
  reader.waits.settle();
  return reader.waits;
}
