/** Past this much of a log, only its latest part is sent with each report. It stays live, and cannot fill the disk. */
const WHOLE_UP_TO = 32 * 2 ** 20;
const LATEST_PART = 4096;

/** The part of one of a run's logs that is not yet sent. Sizes are in characters. */
export class LogBuffer {
  #pieces: string[] = [];
  #size = 0;
  #sent = 0;
  #cut = 0;

  /** `mark` words the place where so many characters were left out. `splits` is false if a piece must stay whole. */
  constructor(
    private readonly mark: (cut: number) => string,
    private readonly splits: boolean,
    private readonly wholeUpTo = WHOLE_UP_TO,
  ) {}

  get size(): number {
    return this.#size;
  }

  add(text: string): void {
    if (this.#sent < this.wholeUpTo) {
      this.#pieces.push(text);
      this.#size += text.length;
      return;
    }
    const latest = this.splits ? text.slice(-LATEST_PART) : text;
    this.#cut += text.length - latest.length;
    this.#pieces.push(latest);
    this.#size += latest.length;
    while (this.#size > LATEST_PART && this.#pieces.length > 1) {
      const { length } = this.#pieces.shift() ?? '';
      this.#size -= length;
      this.#cut += length;
    }
  }

  take(): string {
    const text = (this.#cut > 0 ? this.mark(this.#cut) : '') + this.#pieces.join('');
    [this.#pieces, this.#size, this.#cut] = [[], 0, 0];
    this.#sent += text.length;
    return text;
  }
}
