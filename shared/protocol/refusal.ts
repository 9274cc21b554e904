import type { Refusal } from './grant.ts';

export function isRefusal(answer: object): answer is Refusal {
  return 'refused' in answer;
}
