/** The last `size` characters of a stream, in memory that does not grow with it. */
export class Tail {
  readonly #chunks: string[] = [];
  #held = 0;

  constructor(private readonly size: number) {}

  add(text: string): void {
    this.#chunks.push(text);
    this.#held += text.length;
    while (this.#held - (this.#chunks[0]?.length ?? 0) >= this.size)
      this.#held -= this.#chunks.shift()?.length ?? 0;
  }

  text(): string {
    return this.#chunks.join('').slice(-this.size);
  }
}
