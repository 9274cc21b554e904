import type { Agent } from '../../../shared/config/map-entry.ts';
import type { Briefing } from '../../../shared/protocol/grant.ts';

export interface PromptParts {
  agent: Agent;
  briefing: Briefing;
  soul?: string;
  checkout?: { branch: string; conflicts: string[] };
  postscript?: string;
}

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

function workspaceSection({ agent, briefing, checkout }: PromptParts): string | undefined {
  return section(
    '## Your workspace',
    checkout
      ? `The working directory is your own checkout, on the branch ${checkout.branch}. Rouse commits what you leave there${agent.merge ? ` and merges it into ${agent.merge}` : ''}. Do not push or switch branches.`
      : `The working directory is yours alone, and the files that you leave there are kept.${briefing.files.length > 0 ? ' It holds what the last run on this bead left.' : ''}`,
    checkout?.conflicts.length &&
      `Merging newer work left conflicts, which you must resolve first: ${checkout.conflicts.join(', ')}`,
    agent.verify &&
      `The bead closes only if this passes${agent.repo ? ', without the files that git ignores' : ''}: ${agent.verify.join(' ')}`,
  );
}

export function buildPrompt(parts: PromptParts): string {
  const { agent, briefing, soul, postscript } = parts;
  const { bead, thread, related, ledgerDir, attempt, lastFailure } = briefing;
  const facts = [
    `You are ${agent.actor}, and ${bead.id} is claimed for you. The ledger is ${ledgerDir}; reach it only through the \`bd\` and \`rouse\` on your PATH.`,
    `Type: ${bead.issue_type}. Priority: ${bead.priority}. Labels: ${bead.labels?.join(', ') ?? 'none'}.`,
  ];
  const sections = [
    soul?.trim(),
    section(`# ${bead.id}: ${bead.title}`, facts.join('\n'), bead.description),
    ...Object.entries(BEAD_TEXTS).map(([field, heading]) => section(`## ${heading}`, bead[field])),
    section('## Comments', ...thread.map(({ author, text }) => `${author}: ${text}`)),
    section(
      '## Related beads',
      ...related.map(({ relation, id, title, text }) =>
        `${RELATIONS[relation]}: ${id}, ${title}\n${text}`.trim(),
      ),
    ),
    section('## What the team has learned', briefing.prime),
    section(`## The last failure (this is attempt ${attempt})`, lastFailure),
    workspaceSection(parts),
    section(
      '## How to end',
      [
        `- Done: \`bd close ${bead.id} --reason "what you did"\`. Ending without this, or one of the others, is a failed attempt.`,
        `- You need an answer: \`rouse ask ${bead.id} "question"\`, then end. You are woken with the answer and your work so far.`,
        `- It is another role's: change its labels, or split it with \`bd create "title" --parent ${bead.id} --labels LABEL\`, then end.`,
      ].join('\n'),
    ),
    postscript,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
