// How spec-kit (T012), OpenSpec (1.2) and Kiro (1. and 1.2) number their tasks.
const NUMBER =
  /^(?:[*_`~\s]|\[[A-Z]\w{0,3}\](?= \[?T\d)|\[(?=T))*(?:(?:task[ -]?|t-?)(\d+(?:\.\d+)*[a-z]?)(?!\w|-T?\d)|(\d+(?:\.\d+)+[a-z]?)[.:*]*\s|(\d+[a-z]?)\.\**\s)/i;
const HEADING_BOX = /^(?:- )?\[[ xX]\]/;
const SPEC_FILE = /(?:^|[\\/])(?:openspec|specs)[\\/].*tasks\.md$/i;
const ORDER_LINE = /^[*_]{0,2}order[*_]{0,2}:[*_]{0,2} *(listed|any) *$/i;

/** So that T012, T12 and "task 12" are one number. */
export function usualNumber(written: string): string {
  return written.toLowerCase().replace(/^0+(?=\d)/, '');
}

/** The number that a title starts with. */
export function numberOf(title: string): string | undefined {
  const [, named, dotted, whole] = NUMBER.exec(title) ?? [];
  const written = named ?? dotted ?? whole;
  return written && usualNumber(written);
}

/** `### Task 1.2: …`, `### T012 …` or `### [ ] 1.2 …`. A heading such as `## 1. Storage` is only a group of tasks. */
export function namesTask(heading: string): boolean {
  const number = NUMBER.exec(withoutMarks(heading));
  return number !== null && (number[1] !== undefined || HEADING_BOX.test(heading));
}

/** A heading without the tick or the picture that it starts with. */
export function withoutMarks(heading: string): string {
  return heading.replace(/^(?:(?:- )?\[[ xX]\]|[\p{Extended_Pictographic}\uFE0F✓\s])+/u, '');
}

/** Whether the order of the file is the order of the work, as it is in the lists that those tools write. */
export function isTaskList(path: string, lines: string[], items: string[], headings: string[]): boolean {
  const stated = lines.map((line) => ORDER_LINE.exec(line)?.[1]).find(Boolean);
  if (stated) return stated.toLowerCase() === 'listed';
  return (
    SPEC_FILE.test(path) ||
    headings.filter(namesTask).length > 1 ||
    items.filter(numberOf).length * 2 > items.length
  );
}
