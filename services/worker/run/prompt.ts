import type { Agent } from '../../../shared/config/map-entry.ts';
import { isModel } from '../../../shared/domain/runner-kinds.ts';
import type { News } from '../../../shared/domain/schemas/conversation.ts';
import { bodyOf, kindOf } from '../../../shared/domain/thread.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';
import { plural, shellWord, withCutMarked } from '../../../shared/support/text.ts';

export interface PromptParts {
  agent: Agent;
  briefing: Briefing;
  soul?: string;
  checkout?: { branch: string; conflicts: string[]; setupFailure?: string };
  /** The working directory, if a conversation goes on that had another. */
  movedTo?: string;
  postscript?: string;
}

/** In characters. The ledger service bounds the comments and the earlier runs. */
const MOST = {
  soul: 100_000,
  description: 60_000,
  field: 20_000,
  related: 40_000,
  prime: 20_000,
  other: 8000,
};

const RELATIONS = {
  blocker: 'Done before this bead',
  parent: 'This bead is part of',
  origin: 'This bead came from',
};
const BEAD_TEXTS = { design: 'Design', acceptance_criteria: 'Acceptance criteria', notes: 'Notes' };

function section(heading: string, ...paragraphs: unknown[]): string | undefined {
  const body = paragraphs.filter((text): text is string => typeof text === 'string' && text.trim() !== '');
  return body.length > 0 ? [heading, ...body].join('\n\n') : undefined;
}

function commentText({ author, text }: News['comments'][number]): string {
  return kindOf({ text }) === 'TELL' ? `${author} tells you: ${bodyOf({ text })}` : `${author}: ${text}`;
}

function commentsSection({ bead, thread, commentsLeftOut }: Briefing): string | undefined {
  return section(
    '## Comments',
    commentsLeftOut > 0 &&
      `[Left out for length: ${plural(commentsLeftOut, 'comment')}. \`bd comments ${shellWord(bead.id)}\` prints them all.]`,
    ...thread.map(commentText),
  );
}

function earlierRunsSection({ earlierRuns, recap }: Briefing): string | undefined {
  return section(
    '## What was done before',
    earlierRuns.length > 0 &&
      'This bead has been worked on before. Look at what is there already, and do nothing twice.',
    ...earlierRuns.map(({ id, role, outcome, closeReason, failure, text }) =>
      [
        `Run ${id} (${role}) ended as ${outcome ?? 'unfinished'}.`,
        closeReason && `It asked to close with: ${closeReason}`,
        outcome === 'done' && 'The bead has been reopened since.',
        failure && `What stopped it: ${failure}`,
        text && `Its last words: ${text}`,
      ]
        .filter(Boolean)
        .join('\n'),
    ),
    recap && `The last steps of run ${recap.runId}:\n\n${recap.text}`,
  );
}

function destinationOf({ deliver, merge }: Agent): string {
  if (deliver === 'pr') return ' and puts it in a pull request, with your close reason as its summary';
  return merge ? ` and merges it into ${merge}` : '';
}

function workspaceSection({ agent, briefing, checkout, movedTo }: PromptParts): string | undefined {
  return section(
    '## Your workspace',
    checkout
      ? `The working directory is your own checkout, on the branch ${checkout.branch}. Rouse commits what you leave there${destinationOf(agent)}. Do not push, pull or switch branches, whatever the repository's own instructions say.`
      : `The working directory is yours alone, and the files that you leave there are kept.${briefing.files.length > 0 ? ' It holds what the last run on this bead left.' : ''}`,
    movedTo && `It has moved to ${movedTo} since your earlier turns. Do not use the old path.`,
    checkout?.setupFailure && withCutMarked(checkout.setupFailure, MOST.other),
    checkout?.conflicts.length &&
      `Merging newer work left conflicts, which you must resolve first: ${withCutMarked(checkout.conflicts.join(', '), MOST.other)}`,
    agent.verify &&
      `The bead closes only if this passes${agent.repo ? ' in a clean checkout of your work, without the ignored files that you made' : ''}: ${agent.verify.join(' ')}`,
  );
}

export function buildPrompt(parts: PromptParts): string {
  const { agent, briefing, soul, postscript } = parts;
  const { bead, related, ledgerDir, attempt, lastFailure } = briefing;
  const facts = [
    `You are ${agent.actor}, and ${bead.id} is claimed for you. The ledger is ${ledgerDir}; reach it only through the \`bd\` and \`rouse\` on your PATH. They save each change at once, so there is nothing to sync or push.`,
    `Type: ${bead.issue_type}. Priority: ${bead.priority}. Labels: ${withCutMarked(bead.labels?.join(', ') ?? 'none', MOST.other)}.`,
  ];
  const field = (name: string, most: number): string | undefined => {
    const text = bead[name];
    if (typeof text !== 'string') return undefined;
    // A script has no context to fill, and the ledger bounds each field.
    return isModel(agent) && text.length > most
      ? `${withCutMarked(text, most)} \`bd show ${shellWord(bead.id)}\` prints it all.`
      : text;
  };
  const relatedText = related.map(({ relation, id, title, text }) =>
    `${RELATIONS[relation]}: ${id}, ${title}\n${text}`.trim(),
  );
  const sections = [
    withCutMarked(soul?.trim() ?? '', MOST.soul),
    section(`# ${bead.id}: ${bead.title}`, facts.join('\n'), field('description', MOST.description)),
    ...Object.entries(BEAD_TEXTS).map(([name, heading]) => section(`## ${heading}`, field(name, MOST.field))),
    commentsSection(briefing),
    section('## Related beads', withCutMarked(relatedText.join('\n\n'), MOST.related)),
    section('## What the team has learned', withCutMarked(briefing.prime, MOST.prime)),
    earlierRunsSection(briefing),
    section(`## The last failure (this is attempt ${attempt})`, lastFailure),
    workspaceSection(parts),
    section(
      '## How to end',
      [
        `- Done: \`bd close ${shellWord(bead.id)} --reason "what you did"\`. Ending without this, or one of the others, is a failed attempt.`,
        `- You need an answer: \`rouse ask ${shellWord(bead.id)} "question"\`, then end. You are woken with the answer and your work so far.`,
        `- It is another role's: change its labels, or split it with \`bd create "title" --parent ${shellWord(bead.id)} --labels LABEL\`, then end.`,
      ].join('\n'),
    ),
    postscript,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

export function newsText({ comments, changes }: News): string {
  const changed = changes.map(
    ({ field, text }) => `The bead's ${field.replace('_', ' ')} now reads: ${text || '(nothing)'}`,
  );
  return [...comments.map(commentText), ...changed].join('\n\n');
}

/** What a running agent is sent. */
export function noteFor(beadId: string, news: News): string {
  return [
    `News on ${beadId}, which came while you worked. It overrides what you were told before.`,
    newsText(news),
    `Any earlier \`bd close\` of yours no longer counts. When the work answers this too, close ${beadId} again.`,
  ].join('\n\n');
}
