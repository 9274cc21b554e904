// Finds the tasks and phases that a piece of prose names: T012, 2.1–2.4, Phases 3-5, US2, Setup, "all user stories".
import { entriesIn, holdsItems, lineageOf, type Entry } from '../entry.ts';
import { numberOf, usualNumber } from './numbers.ts';

type Kind = 'task' | 'phase' | 'story';

const MENTION =
  /(?<![\w.])(?:(?:(phases?|fases?|sections?|groups?)|(user stor(?:y|ies)|stor(?:y|ies)|(?:[a-z]+-)?US)|(tasks?|T))[ -]?)?(\d+(?:\.\d+)*[a-z]?)(?![\w%]|\.\w)/gi;
const RANGE = /^\s?(?:[-–]|\.\.\.?|…|~|to|through)\s?$/i;
const LIST = /^\s?(?:,? (?:and|or)|[,+&/、])\s?$/i;
const ALL_STORIES = /\b(?:all|any|every)(?: \w+){0,2} stor(?:y|ies)\b|^\s*user stories\s*$/i;
/** The phases that spec-kit gives every feature. Prose uses these words in lower case for other things. */
const STANDARD_PHASES = [/\bSetup\b/, /\bFoundation(?:al)?\b/, /\bPolish\b/];

interface Mention {
  kind: Kind;
  from: string;
  to: string;
  written: string;
}

export interface Found {
  entries: Entry[];
  /** What looks like a reference, but means no entry or several. */
  unknown: string[];
}

const compare = new Intl.Collator('en', { numeric: true }).compare;

/** A number takes its kind from its prefix, or from the list that it is in. With `bare`, 2.1 alone is a task. */
function mentionsIn(text: string, bare: boolean): Mention[] {
  const mentions: Mention[] = [];
  let end = 0;
  for (const match of text.matchAll(MENTION)) {
    const [written, phase, story, task, digits = ''] = match;
    // AUTH-US1 and CART-US1 are two stories.
    const number = (/^[A-Z]+-/.exec(story ?? '')?.[0] ?? '') + usualNumber(digits);
    const gap = text.slice(end, match.index);
    const last = mentions.at(-1);
    const own = phase ? 'phase' : story ? 'story' : task ? 'task' : undefined;
    const listed = last && (RANGE.test(gap) || LIST.test(gap)) ? last.kind : undefined;
    const kind = own ?? listed ?? (bare && number.includes('.') ? 'task' : undefined);
    if (!kind) continue;
    if (last?.kind === kind && RANGE.test(gap)) last.to = number;
    else mentions.push({ kind, from: number, to: number, written });
    end = match.index + written.length;
  }
  return mentions;
}

/** The stories that a phase builds: those in its heading, or else the one that most of its tasks are tagged with. */
function storiesOf(phase: Entry): string[] {
  // "Hooks that US1 needs" only mentions a story.
  if (!phaseNumberOf(phase) && !/^\W*(?:\w+ \w+: )?(?:user stor|story|US\d)/i.test(phase.title)) return [];
  const named = mentionsIn(phase.title, false).filter(({ kind }) => kind === 'story');
  if (named.length > 0) return named.flatMap(({ from, to }) => (from === to ? from : [from, to]));
  if (STANDARD_PHASES.some((name) => name.test(phase.title))) return [];
  const items = entriesIn(phase).filter(({ kind }) => kind === 'item');
  const tagged = Map.groupBy(items, ({ title }) => /\[US(\d+)\]/.exec(title)?.[1]);
  return [...tagged].flatMap(([story, some]) => (story && some.length * 2 > items.length ? story : []));
}

function phaseNumberOf({ title }: Entry): string | undefined {
  const written = /^\W*(?:(?:phase|fase|section|group) )?(\d+(?:\.\d+)*[a-z]?)\b/i.exec(title)?.[1];
  return written && usualNumber(written);
}

export class References {
  /** The phases that build a user story. */
  readonly stories = new Set<Entry>();
  readonly #phases: Entry[];
  readonly #numbered: Record<Kind, Map<string, Entry[]>> = {
    task: new Map(),
    phase: new Map(),
    story: new Map(),
  };

  constructor(root: Entry) {
    const entries = entriesIn(root).filter(holdsItems);
    const headings = entries.filter(({ kind }) => kind === 'heading');
    this.#phases = headings.filter(
      (heading) => phaseNumberOf(heading) ?? /^\W*(?:\w+ )?(?:Phase|Polish)\b/.test(heading.title),
    );
    for (const entry of entries) this.#file('task', numberOf(entry.title), entry);
    for (const heading of headings) {
      this.#file('phase', phaseNumberOf(heading), heading);
      // "Tests for User Story 1" is a part of that story's phase.
      if (lineageOf(heading).some((outer) => this.stories.has(outer))) continue;
      for (const story of storiesOf(heading)) {
        this.#file('story', story, heading);
        this.stories.add(heading);
      }
    }
  }

  find(text: string, bare = true): Found {
    const found: Found = { entries: [], unknown: [] };
    const mentions = mentionsIn(text, bare);
    for (const { kind, from, to, written } of mentions) {
      const numbered = this.#numbered[kind];
      const meant = numbered.get(from) ?? [];
      // One story may be built in several phases, but two tasks with one number are a mistake.
      if (meant.length === 0 || !numbered.has(to) || (kind === 'task' && meant.length > 1))
        found.unknown.push(written);
      else if (from === to) found.entries.push(...meant);
      else
        for (const [number, entries] of numbered)
          if (compare(from, number) <= 0 && compare(number, to) <= 0) found.entries.push(...entries);
    }
    if (ALL_STORIES.test(text)) found.entries.push(...this.stories);
    // In "Setup (Phase 1)" or "US1 Setup" the number is the surer guide.
    for (const name of STANDARD_PHASES) {
      const isSpeltOut = new RegExp(
        String.raw`(?:\d[\s:(-]+)${name.source}|${name.source}[\w ]*\((?:Phase|T\d)`,
      ).test(text);
      if (!name.test(text) || isSpeltOut) continue;
      const phase = this.#phases.find((each) => !this.stories.has(each) && name.test(each.title));
      if (phase) found.entries.push(phase);
    }
    return found;
  }

  #file(kind: Kind, number: string | undefined, entry: Entry): void {
    if (number !== undefined) this.#numbered[kind].getOrInsert(number, []).push(entry);
  }
}
