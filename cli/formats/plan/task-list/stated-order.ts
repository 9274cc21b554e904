// Reads the order that a task list states in prose, and says which lines it could not follow.
import { shown } from '../../../../shared/support/line-error.ts';
import { statedPrerequisites } from '../annotations.ts';
import { entriesIn, holdsItems, lineageOf, type Entry, type Line, type Outline } from '../entry.ts';
import { Names } from '../names.ts';
import { OrderReader } from './order-sections.ts';
import { References } from './references.ts';
import { clausesOf, FILLER, withoutMarkup, type Relation } from './sentences.ts';
import { Waits } from './waits.ts';
import { readWaveHeadings } from './waves.ts';

const ABOUT_ORDER =
  /d[eé]pend|^\W*prerequisite|\border\b|critical path|sequenc|abhängig|зависим|依[賴赖存]|相依|의존|順序|顺序/i;
const EXAMPLES = /parallel/i;
const DECLARATION = /^(?:depends|dependenc(?:y|ies)|prerequisites?|requires|blocks) ?:/i;
/** spec-kit opens every list with the documents that it was made from. */
const DOCUMENTS = /^prerequisites:.*\.md\b/i;
/** What follows "after" in "after 2.3 is merged" and "after 2.3 and 2.4". */
const BARE_TASKS =
  /^\d+\.\d[\d.,\s–-]*(?:and [\d.]+ ?)?(?:$|\b(?:is|are|has|have|pass(?:es)?|lands?|completes?|finish(?:es)?)\b)/;
const BEAD_ID = /^[a-z][\w.]*(?:-[\w.]+)+$/i;

/** The text of a task or a phase is mostly about other things, so only what plainly names a task counts. */
class OwnTextReader {
  readonly #names: Names;

  constructor(
    private readonly outline: Outline,
    private readonly references: References,
    private readonly waits: Waits,
    private readonly order: OrderReader,
  ) {
    this.#names = new Names(entriesIn(outline.root).filter(holdsItems), outline.source);
  }

  read(owner: Entry): void {
    for (const { names, line } of owner.after.splice(0)) this.#readStatement(owner, names, line);
    const title: Line[] = owner.parent ? [{ line: owner.line, text: owner.title }] : [];
    for (const { line, text, fence } of [...title, ...owner.body]) {
      const words = withoutMarkup(text);
      if (fence || DOCUMENTS.test(words)) continue;
      const names = statedPrerequisites(words);
      if (names !== undefined) this.#readStatement(owner, names, line);
      else if (DECLARATION.test(words)) this.#readDeclaration(owner, words, line);
      else
        for (const clause of clausesOf(words))
          if (!clause.relations.map((each) => this.#readInPassing(owner, each, line)).every(Boolean))
            this.#report(owner, clause.text, line);
    }
  }

  /** `Depends on: …`, which may also name titles, ids and beads, as in any plan. */
  #readStatement(owner: Entry, names: string, line: number): void {
    const exact = names === '' ? undefined : this.#names.tryResolve(names, line);
    const beads = exact?.filter((each) => typeof each === 'string') ?? [];
    if (!exact || !beads.every((id) => BEAD_ID.test(id) && this.references.find(id).entries.length === 0))
      return this.#readDeclaration(owner, `depends on ${names}`, line);
    const entries = exact.filter((each) => typeof each !== 'string');
    for (const id of beads) owner.waitsFor.add(id);
    if (entries.length > 0 && !this.waits.add([owner], entries, line, true)) this.#report(owner, names, line);
    else if (beads.length === 0 && entries.every(({ kind }) => kind === 'heading'))
      this.waits.release([owner]);
  }

  #readDeclaration(owner: Entry, text: string, line: number): void {
    if (!this.order.readClaims([owner], text, line)) this.#report(owner, text, line);
  }

  /** False if it states a dependency that was not applied. */
  #readInPassing(owner: Entry, { left, right, word, said }: Relation, line: number): boolean {
    if (word === 'arrow') return true;
    // In "after 1.5 seconds" the number is no task, and in "after the user has seen T012" the task is no prerequisite.
    const bare = word === 'depends' || BARE_TASKS.test(right);
    const opening = this.references.find(right.split(' ', 3).join(' '), bare);
    if (opening.entries.length + opening.unknown.length === 0 && !(word === 'depends' && /\bT\d/.test(right)))
      return !(word === 'depends' && left === '' && /^(?:depends on|blocked)/i.test(said));
    const { entries, unknown } = this.references.find(right, bare);
    // "Requires 3.11" is a version, unless the plan has such a task.
    if (entries.length === 0 && word !== 'depends' && left !== '' && BARE_TASKS.test(right)) return true;
    const named = owner.kind === 'heading' ? this.references.find(left, false).entries : [];
    const subjects = named.length > 0 ? named : [owner];
    const others = entries.filter((entry) => named.length > 0 || !lineageOf(owner).includes(entry));
    const [waiting, first] = word === 'before' ? [others, subjects] : [subjects, others];
    const isSure = word === 'depends' || FILLER.test(left);
    return (others.length === 0 || this.waits.add(waiting, first, line, isSure)) && unknown.length === 0;
  }

  #report(owner: Entry, text: string, line: number): void {
    this.waits.keepInPlace([owner]);
    if (!owner.done)
      this.outline.note(
        line,
        `could not match all of ${shown(text)} to tasks; the order of the list holds there`,
      );
  }
}

/** Fills in each entry's `waitsFor`, and returns what that leaves of the order of the list. */
export function readStatedOrder(outline: Outline): Waits {
  const references = new References(outline.root);
  const waits = new Waits(outline, references.stories);
  const order = new OrderReader(references, waits);
  const ownText = new OwnTextReader(outline, references, waits, order);
  for (const entry of [outline.root, ...entriesIn(outline.root)]) {
    const titles = lineageOf(entry).flatMap((outer) => (holdsItems(outer) ? [] : outer.title));
    const aboutOrder = titles.some((title) => ABOUT_ORDER.test(title));
    const examples = titles.some((title) => EXAMPLES.test(title) && !ABOUT_ORDER.test(title));
    if (holdsItems(entry)) ownText.read(entry);
    else order.readSection(entry, examples || !aboutOrder);
  }
  readWaveHeadings(outline.root, waits);
  waits.settle();
  return waits;
}
