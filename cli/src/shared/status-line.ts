import { printable } from "./output.ts";

const ERASE_LINE = "\r\u001b[K";

export interface Output {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** Progress: one line that is redrawn on a terminal, and a line for each change anywhere else. */
export class StatusLine {
  /** Whether the line is redrawn in place. */
  readonly live: boolean;
  readonly #output: Output;
  #shown = "";

  constructor(output: Output, term = process.env.TERM) {
    this.#output = output;
    this.live = output.isTTY === true && term !== "dumb";
  }

  show(text: string): void {
    if (text === this.#shown) return;
    this.#shown = text;
    const line = printable(text);
    // A line that wrapped could not be erased.
    const width = (this.#output.columns || 80) - 1;
    this.#output.write(this.live ? ERASE_LINE + line.slice(0, width) : `${line}\n`);
  }

  clear(): void {
    if (this.live && this.#shown) this.#output.write(ERASE_LINE);
    this.#shown = "";
  }
}
