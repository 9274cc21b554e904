import type { Comment } from './bead.ts';

/** What a comment is, told by its first word in any letter case. */
export type CommentKind = 'QUESTION' | 'ANSWER' | 'NOTE' | 'TELL';

const KIND = /^\s*(QUESTION|ANSWER|NOTE|TELL):\s*/i;

export function kindOf({ text }: Pick<Comment, 'text'>): CommentKind | undefined {
  return KIND.exec(text)?.[1]?.toUpperCase() as CommentKind | undefined;
}

export function bodyOf({ text }: Pick<Comment, 'text'>): string {
  return text.replace(KIND, '');
}

export function tagged(kind: CommentKind, body: string): string {
  return `${kind}: ${body}`;
}

/** An answer settles every question before it. */
export function openQuestions<Said extends Pick<Comment, 'text'>>(thread: readonly Said[]): Said[] {
  const lastAnswer = thread.findLastIndex((comment) => kindOf(comment) === 'ANSWER');
  return thread.slice(lastAnswer + 1).filter((comment) => kindOf(comment) === 'QUESTION');
}

/** Whether a question was answered after the first `seen` comments. */
export function answeredSince(thread: readonly Comment[], seen: number): boolean {
  return thread.some(
    (comment, index) =>
      index >= seen && kindOf(comment) === 'ANSWER' && openQuestions(thread.slice(0, index)).length > 0,
  );
}
