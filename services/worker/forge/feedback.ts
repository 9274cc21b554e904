// Reads what an open pull request asks of its agent: people's requests, and CI that its change has broken.
import { MAX_NOTE_BYTES } from '../../../shared/domain/limits.ts';
import type { Feedback } from '../../../shared/domain/schemas/pull-requests.ts';
import { unique } from '../../../shared/support/lists.ts';
import { clip, oneLine, withCutMarked } from '../../../shared/support/text.ts';
import type { CiResult, Comment, Forge, Pull, Review } from './forge.ts';

/** A forge lets nobody request changes on their own pull request, as it is to the token's owner. A comment can. */
const COMMAND = /^\s*\/rouse(?:\s+|$)/i;
/** All failures share the room of one reason in a prompt. */
const DETAIL_CHARACTERS = 3000;

export interface Requests {
  requests: (Feedback & { author: string })[];
  remarks: string[];
}

function asksForChanges(review: Review, index: number, all: Review[]): boolean {
  const isTakenBack = all
    .slice(index + 1)
    .some(({ author, verdict }) => author === review.author && verdict === 'approved');
  return COMMAND.test(review.text) || (review.verdict === 'changes' && !isTakenBack);
}

export async function readRequests(forge: Forge, { number, url }: Pull, sent: string[]): Promise<Requests> {
  const keyed = (kind: string) => (each: Comment) => ({ ...each, kind, key: `${kind} ${number} ${each.id}` });
  const fresh = [
    ...(await forge.reviews(number)).filter(asksForChanges).map(keyed('review')),
    ...(await forge.comments(number)).filter(({ text }) => COMMAND.test(text)).map(keyed('comment')),
  ].filter(({ key }) => !sent.includes(key));

  const withoutAccess: string[] = [];
  for (const author of unique(fresh.map((each) => each.author)))
    if (!(await forge.canWrite(author))) withoutAccess.push(author);

  const requests: Requests['requests'] = [];
  for (const { kind, id, key, author, text } of fresh.filter(
    (each) => !withoutAccess.includes(each.author),
  )) {
    const lines = kind === 'review' ? await forge.lineComments(number, id) : [];
    const parts = [
      `Changes requested on ${url}`,
      text.replace(COMMAND, ''),
      ...lines.map((each) => `${each.path}${each.line ? `:${each.line}` : ''}: ${each.text}`),
    ];
    const whole = parts.filter(Boolean).join('\n\n').replace(/\r|\0/g, '');
    requests.push({ key, author, text: withCutMarked(whole, MAX_NOTE_BYTES - 100) });
  }
  const ignored = `Requests from ${oneLine(withoutAccess.join(', '))} are ignored, for lack of write access`;
  return { requests, remarks: withoutAccess.length > 0 ? [ignored] : [] };
}

export interface Failures {
  failures: Feedback[];
  remarks: string[];
}

/** `bases` gives the commits of the base on which a failure would show that it is not this change's. */
export async function readFailures(
  forge: Forge,
  { url, head }: Pull,
  sent: string[],
  bases: () => Promise<string[]>,
): Promise<Failures> {
  const keyOf = ({ name }: CiResult): string => `ci ${head} ${name}`;
  const failed = (await forge.ciResults(head)).filter(({ state }) => state === 'failed');
  const onBase: CiResult[] = [];
  if (failed.some((result) => !sent.includes(keyOf(result))))
    for (const commit of await bases()) onBase.push(...(await forge.ciResults(commit)));

  const excuseFor = (result: CiResult): string | undefined => {
    const states = onBase.filter(({ name }) => name === result.name).map(({ state }) => state);
    if (sent.includes(keyOf(result))) return 'still fails, and the agent has changed nothing for it';
    if (states.includes('failed')) return 'fails on the base too';
    return states.includes('pending') ? 'fails, and is still running on the base' : undefined;
  };
  const own = failed.filter((result) => !excuseFor(result));
  return {
    failures: own.map((result) => ({
      key: keyOf(result),
      text: `CI fails on ${url}, and not on the base: ${oneLine(result.name)}\n${clip(result.detail, Math.ceil(DETAIL_CHARACTERS / own.length))}`.trim(),
    })),
    remarks: failed.flatMap((result) => {
      const excuse = excuseFor(result);
      return excuse ? `'${oneLine(result.name)}' ${excuse}` : [];
    }),
  };
}
