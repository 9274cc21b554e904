import { oneLine } from '../../../shared/support/text.ts';

const MAX_SUBJECT = 500;

interface RunOfBead {
  beadId: string;
  runId: string;
}

/** Ends each commit and each text on a pull request, so that Rouse can later find what a run has written. */
export function trailersOf({ beadId, runId }: RunOfBead, beadKey: 'Bead' | 'Reverts' = 'Bead'): string {
  return `${beadKey}: ${beadId}\nRun: ${runId}`;
}

export function commitMessage(subject: string, body: string | undefined, trailers: string): string {
  return [oneLine(subject, MAX_SUBJECT), body?.trim(), trailers].filter(Boolean).join('\n\n');
}
