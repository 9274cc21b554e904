import { styleText } from 'node:util';
import { spendText } from '../../shared/domain/spend.ts';
import type { BeadChange, ChangedFile } from '../../shared/reports/review-schemas.ts';
import { escapeControls, shellWord } from '../../shared/support/text.ts';
import { inline, print, printLines, type Style } from './print.ts';
import { printTable } from './table.ts';

const STATES: Record<BeadChange['state'], string> = {
  review: 'waits for a review',
  queued: 'is on its way to the branch',
  landed: 'has landed',
  reverting: 'has landed, and is being reverted',
  reverted: 'was reverted',
  unmerged: 'has not been merged',
};

const LINE_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

function patchLines({ patch }: ChangedFile): string[] {
  return escapeControls(patch.replace(/\n$/, ''))
    .split('\n')
    .map((line) => {
      const style = LINE_STYLES[line.charAt(0)];
      return style ? styleText(style, line, { stream: process.stdout }) : line;
    });
}

export async function printChange(
  change: BeadChange,
  { all, stat }: { all?: boolean; stat?: boolean },
): Promise<void> {
  const { beadId, title, commit, base, state, reason, summary, check, approval, files, incomplete } = change;
  const [id, short, cost] = [shellWord(beadId), commit.slice(0, 12), spendText(change.spend)];
  await printLines([inline(`${beadId}: ${title}`, 'bold')]);
  const facts = [
    `The commit ${short} ${STATES[state]}. ${reason ?? ''}`.trim(),
    summary && `Summary: ${summary}`,
    check && `${check.summary}.`,
    approval && `Approved by ${approval.by}.`,
    cost && `Used: ${cost}.`,
  ];
  print(`${facts.filter(Boolean).join('\n')}\n`);
  await printTable(
    [],
    files.map((file) => [
      file.status,
      { text: `+${file.added}`, style: 'green' },
      { text: `-${file.removed}`, style: 'red' },
      file.path + (file.protected ? ' (protected)' : file.generated ? ' (generated; --all shows it)' : ''),
    ]),
  );
  const shown = files.filter(({ generated }) => !stat && (all || !generated));
  await printLines(shown.flatMap((file) => ['', ...patchLines(file)]));
  if (incomplete) print(`\nThis is not the whole change. For that: git diff ${base.slice(0, 12)} ${short}`);
  if (state === 'review')
    print(`\nNext: rouse approve ${id} --commit ${short}, or rouse reject ${id} "What to change"`);
}
