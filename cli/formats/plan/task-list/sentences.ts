// Splits a line of prose into what it says about order. It knows words, and nothing about the plan.

/** `left` waits for `right`, or the other way round if the word is one such as "before". */
export interface Relation {
  left: string;
  right: string;
  word: 'depends' | 'after' | 'before' | 'arrow';
  /** The word as it is written. */
  said: string;
}

export interface Clause {
  text: string;
  relations: Relation[];
  /** It stood in brackets. */
  isRemark: boolean;
}

const WORDS = {
  depends: String.raw`\bdepend(?:s|ent|ing)?(?: only| directly)? (?:on|upon)\b|\b(?:depends|dependenc(?:y|ies)|deps|prerequisites?) ?:|\bblocked (?:by|on)\b|\bdependen? de\b|依[賴赖][於于]?`,
  after: String.raw`\b(?:after|requires?|needs?|builds? on|waits? for)\b|^only\b`,
  before: String.raw`\b(?:before|blocks|unblocks|prerequisite for)\b`,
  arrow: String.raw`[→⇒⟶►▶]|[-─=]>`,
} as const;
const KINDS = Object.keys(WORDS) as Relation['word'][];
const WORD = new RegExp(KINDS.map((kind) => `(${WORDS[kind]})[:：]?`).join('|'), 'gi');

const DENIAL = /(?:\b(?:no|not|never|without)|n['’]t)\s+(?:\w+\s+)?$/i;
/** Starts a part of a sentence that says that something need not wait. */
export const FREEDOM =
  /\b(?:parallel\w*|independent\w*|alongside|together|simultaneous\w*|concurrent\w*|any order|no (?:\w+ )?dependenc\w+|immediately|may|not|\w+n['’]t)\b|∥|平行|並行|并行/i;

/** Words that may stand between a label and its verb, as in "US2: Can start after …". */
export const FILLER =
  /^(?:\W|\b(?:can|must|should|will|be|is|are|it|this|these|all|both|also|only|and|so|then|phase|story|tasks?|start|begin|run|proceed|done|completed?|in|parallel|independently)\b)*$/i;

const hasWord = (text: string): boolean => text.search(WORD) >= 0;

export function withoutMarkup(line: string): string {
  return line
    .replace(/^[\s>#]*(?:(?:[-*+]|\d+[.)])\s)?/, '')
    .replace(/[*`]|\b_{1,3}|_{1,3}\b/g, '')
    .replace(/（/g, '(')
    .replace(/）/g, ')')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Splits "Polish (Phase 7): Depends on …" into whom the line is about, and what it says. */
export function splitLabel(text: string): { label: string; rest: string } {
  const word = text.search(WORD);
  const label = /^.{1,100}(?:: |:$|：)/.exec(word < 0 ? text : text.slice(0, word))?.[0] ?? '';
  // A colon in a later sentence starts no label.
  const first = /[.;] /.test(label) ? (/^[^.;]*?: /.exec(label)?.[0] ?? '') : label;
  return { label: first, rest: text.slice(first.length).trim() };
}

function relationsIn(clause: string): Relation[] {
  const words = [...clause.matchAll(WORD)];
  const ends = [0, ...words.map((match) => match.index + match[0].length)];
  const pieces = ends.map((start, index) => clause.slice(start, words[index]?.index));
  return words.flatMap((match, index): Relation[] => {
    const [before = '', after = ''] = pieces.slice(index, index + 2);
    if (DENIAL.test(before)) return [];
    const word = KINDS[match.slice(1).findIndex(Boolean)] as Relation['word'];
    // In a chain each link has its own left side. In "A needs B and blocks C" both are about A.
    const left = index === 0 || !/\b(?:and|but|so)\s*$/i.test(before) ? before : (pieces[0] ?? '');
    return [
      {
        word,
        said: match[0],
        left: left.split(/\b(?:parallel (?:with|to)|alongside)\b/i)[0]?.trim() ?? '',
        right: (after.split(/\b(?:but|can|could|so|while|because|since)\b/i)[0]?.split(FREEDOM)[0] ?? '')
          .replace(/,? ?(?:\band )?$/, '')
          .trim(),
      },
    ];
  });
}

/** A comma ends a clause only between two statements, since it also separates the names in a list. */
function splitAtCommas(sentence: string): string[] {
  const clauses: string[] = [];
  let hasStatement = false;
  for (const piece of sentence.split(',')) {
    if (clauses.length === 0 || (hasStatement && hasWord(piece))) clauses.push(piece);
    else clauses[clauses.length - 1] += `,${piece}`;
    hasStatement ||= hasWord(piece) || FREEDOM.test(piece);
  }
  return clauses;
}

/** Turns "After A completes, B can start" and "A only" round, so that what is waited for follows the word. */
function inUsualOrder(sentence: string): string {
  return sentence
    .trim()
    .replace(/^(?:after|once) (.{1,80}?(?:completes?|done|finishes|\)))[,:] (.+)$/i, '$2 after $1')
    .replace(/^(\S+(?: \d+)?) only$/i, 'only $1');
}

/** In "T9 depends on T7, and T10 on T8", and in the lines that go on in that way, the verb is left out. */
const WITHOUT_VERB = /(?:^|[,;] ?(?:and )?| and )(T\d+[a-z]?|\d+(?:\.\d+)+) on (?=T\d|\d+\.\d)/g;

export function clausesOf(text: string): Clause[] {
  const spelt = text.replace(WITHOUT_VERB, '; $1 depends on ');
  const remarks: string[] = [];
  // A bracket that says something of its own is a clause. One that only names tasks stays where it is.
  const main = spelt.replace(/\(([^()]*)\)|\[([^[\]]*)\]/g, (whole, round?: string, square?: string) => {
    const inside = round ?? square ?? '';
    if (hasWord(inside) || FREEDOM.test(inside)) remarks.push(inside);
    else if (/\d/.test(inside)) return whole;
    return '';
  });
  return [main, ...remarks].flatMap((part, index) =>
    part
      .split(/[;；。]|\. | [-–—] (?!T?\d)|—/)
      .map(inUsualOrder)
      .flatMap(splitAtCommas)
      .map((clause) => clause.trim())
      .map((clause) => ({ text: clause, relations: relationsIn(clause), isRemark: index > 0 })),
  );
}
